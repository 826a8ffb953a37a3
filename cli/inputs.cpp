#include "cli/inputs.hpp"

#include <filesystem>

#include "models/error.hpp"
#include "models/topology_file.hpp"

namespace tutti::cli {

std::set<std::string> inputs_of(const std::string& topology, std::span<const std::string> overrides) {
  std::set<std::string> inputs = files_of_topology(topology);
  const Topology loaded = load_topology(topology, overrides);
  for (const NodeType& type : loaded.node_types) {
    if (std::filesystem::exists(type.node->file)) inputs.merge(files_of_topology(type.node->file));  // Not a preset.
  }
  return inputs;
}

void expect_not_among(const std::set<std::string>& inputs, const std::string& path) {
  for (const std::string& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, path, missing)) {
      throw InputError("'{}' is an input; write to another file", path);
    }
  }
}

}  // namespace tutti::cli
