#include "cli/inputs.hpp"

#include <algorithm>
#include <filesystem>

#include "models/error.hpp"
#include "models/names.hpp"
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

void expect_free_outputs(const std::set<std::string>& inputs, std::initializer_list<std::optional<std::string>> paths) {
  std::set<std::filesystem::path> taken;
  for (const std::optional<std::string>& path : paths) {
    if (!path) continue;
    expect_not_among(inputs, *path);
    if (path->empty()) throw InputError("an output needs a name");
    const std::filesystem::path file = std::filesystem::weakly_canonical(std::filesystem::absolute(*path));
    if (std::filesystem::is_directory(file)) throw InputError("cannot write '{}': it is a folder", *path);
    if (!std::filesystem::is_directory(file.parent_path()))
      throw InputError("cannot write '{}': there is no such folder", *path);
    if (!taken.insert(file).second) throw InputError("'{}' is named for two outputs", *path);
  }
}

void expect_no_other_costs(std::span<const std::string> overrides, Library library) {
  for (const Library other : every<Library>()) {
    const auto is_of_other = [&](const std::string& text) { return text.starts_with(section_of(other) + "."); };
    if (other == library || std::ranges::none_of(overrides, is_of_other)) continue;
    throw InputError("--set changes a cost of {0}, but {1} is predicted; add --library {0}", name_of(other),
                     name_of(library));
  }
}

}  // namespace tutti::cli
