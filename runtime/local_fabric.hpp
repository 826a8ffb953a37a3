#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/fabric.hpp"
#include "runtime/backend.hpp"

namespace tutti {

/// PATH=VALUE for each value of the topology that stands for a backend. The build generates it.
std::vector<std::string> flattened_settings(BackendKind kind);

/// The fabric that the runtime's choices assume, with channels and slices cut down to what these devices can hold.
/// `channel_limit` is the least that any rank's user allows.
Fabric local_fabric(std::span<const DeviceInfo> devices, int channel_limit);

}  // namespace tutti
