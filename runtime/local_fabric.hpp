#pragma once

#include <string>
#include <vector>

#include "models/fabric.hpp"
#include "runtime/transports.hpp"

namespace tutti {

/// topologies/parts/host.yaml or cuda.yaml as PATH=VALUE, read at build time.
std::vector<std::string> flattened_settings(BackendKind kind);

/// The backend's topology, with as many channels and as long slices as all ranks have room for.
Topology topology_for(const Roster& roster);

/// The fabric that every rank plans on.
Fabric fabric_for(Topology topology, const Roster& roster, const Transports& transports, bool has_multicast);

}  // namespace tutti
