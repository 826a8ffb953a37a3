#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "models/topology.hpp"

namespace tutti {

std::vector<std::string_view> preset_names();

/// Every key that a topology may set.
std::vector<std::string> known_paths();

/// Its own file and all that it extends, without those that are built in.
std::set<std::string> files_of_topology(const std::string& name_or_path);

/// Reads a preset or a YAML file, after all that it extends. `overrides` are of the form PATH=VALUE.
/// Throws InputError with the file, the line and the cause.
Topology load_topology(const std::string& name_or_path, std::span<const std::string> overrides = {});

}  // namespace tutti
