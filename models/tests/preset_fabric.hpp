#pragma once

#include <string>
#include <vector>

#include "models/fabric.hpp"
#include "models/topology_file.hpp"

namespace tutti {

inline Fabric preset_fabric(const std::string& name, int gpus, const std::vector<std::string>& overrides = {}) {
  const Topology topology = load_topology(name, overrides);
  return {topology, place(topology, {.gpus = gpus})};
}

}  // namespace tutti
