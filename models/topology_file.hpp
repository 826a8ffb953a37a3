#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/topology.hpp"

namespace tutti {

std::vector<std::string_view> preset_names();

/// Reads a preset or a YAML file, after all that it extends. `overrides` are of the form PATH=VALUE.
/// Throws InputError with the file, the line and the cause.
Topology load_topology(const std::string& name_or_path, std::span<const std::string> overrides = {});

}  // namespace tutti
