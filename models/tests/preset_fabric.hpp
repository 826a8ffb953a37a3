#pragma once

#include <string>
#include <vector>

#include "models/fabric.hpp"
#include "models/topology_file.hpp"

namespace tutti {

/// With round numbers in place of the links' fitted ones, so that a new fit changes no test.
inline Fabric preset_fabric(const std::string& name, int gpus, const std::vector<std::string>& overrides = {}) {
  const Settings settings = load_topology(name).settings;
  std::vector<std::string> all;
  for (const char* round : {"nvlink.efficiency=82%", "nvlink.latency=0.8us", "nvlink.reduce_efficiency=100%",
                            "nic.efficiency=98%", "nic.latency=1us", "pcie.efficiency=64%", "pcie.latency=1us",
                            "socket_link.efficiency=50%", "socket_link.latency=0.5us"}) {
    const Setting* setting = settings.find(cut(round, "=").first);
    if (setting != nullptr && setting->origin == "fitted") all.emplace_back(round);
  }
  all.insert(all.end(), overrides.begin(), overrides.end());
  const Topology topology = load_topology(name, all);
  return {topology, place(topology, {.gpus = gpus})};
}

}  // namespace tutti
