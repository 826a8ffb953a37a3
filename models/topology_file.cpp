#include "models/topology_file.hpp"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/topology_values.hpp"
#include "models/units.hpp"
#include "models/yaml_document.hpp"
#include "topologies/embedded.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;

constexpr int schema_version = 1;
constexpr Bytes max_file_bytes = 256 << 10;
constexpr int max_files = 64;
constexpr Bytes max_bytes_of_all_files = 2 << 20;

struct Source : YamlSource {
  fs::path path;  // Canonical; empty for an embedded file.
};

std::vector<std::string_view> embedded_names(bool parts) {
  std::vector<std::string_view> names;
  for (const EmbeddedTopology& file : embedded_topologies()) {
    if (parts ? file.name.starts_with("parts/") : file.name.find('/') == std::string_view::npos)
      names.push_back(file.name);
  }
  return names;
}

/// A command loads a topology many times, but a pipe gives its text only once.
std::string text_at(const fs::path& path) {
  if (!fs::is_other(path)) return read_yaml_file(path.string(), max_file_bytes);
  static std::mutex mutex;
  static std::map<fs::path, std::string> drained;
  const std::lock_guard lock(mutex);
  if (!drained.contains(path)) drained.emplace(path, read_yaml_file(path.string(), max_file_bytes));
  return drained.at(path);
}

/// `blame` prefixes errors with the place that named the file.
Source open_source(const std::string& reference, const fs::path& folder, const std::string& blame) {
  for (const EmbeddedTopology& file : embedded_topologies()) {
    if (file.name == reference) return {{"topologies/" + reference + ".yaml", std::string(file.text)}, {}};
  }
  const fs::path path = (folder / reference).lexically_normal();
  std::error_code error;
  if (!fs::exists(path, error)) {
    if (path.has_extension()) throw InputError("{}there is no file '{}'", blame, path.string());
    throw InputError("{}'{}' is neither a preset nor a file; {}", blame, reference,
                     suggestion(reference, embedded_names(reference.starts_with("parts/"))));
  }
  std::string text;
  try {
    text = text_at(path);
  } catch (const InputError& cause) {
    throw InputError("{}{}", blame, cause.what());
  }
  const fs::path canonical = fs::canonical(path, error);  // A pipe has none.
  return {{path.string(), std::move(text)}, error ? path : canonical};
}

YAML::Node parse_document(const Source& source) {
  return parse_document(source, schema_version, "extends: hgx-h100");
}

/// Either `VALUE` or `{value: VALUE, origin: ORIGIN, error: PERCENT}`.
Setting read_value(const YAML::Node& node, const std::string& path, const std::string& location) {
  if (node.IsScalar()) return {node.Scalar(), "", location};
  if (node.IsNull()) throw InputError("{}: '{}' has no value", location, path);

  const YAML::Node value = value_named(node, "value");
  const YAML::Node named_origin = value_named(node, "origin");
  const YAML::Node uncertainty = value_named(node, "error");
  if (!value.IsScalar() || node.size() != 1U + (named_origin ? 1 : 0) + (uncertainty ? 1 : 0)) {
    throw InputError("{}: '{}' takes one value, or {{value: ..., origin: ...}}", location, path);
  }
  const std::string origin = boost::to_lower_copy(named_origin.Scalar());
  constexpr std::array<std::string_view, 4> origins = {"datasheet", "measured", "fitted", "assumed"};
  if (named_origin && std::ranges::find(origins, origin) == origins.end()) {
    throw InputError("{}: unknown origin '{}'; {}", location, origin, suggestion(origin, origins));
  }
  Setting setting{value.Scalar(), origin, location};
  try {
    if (uncertainty) parse_percentage(setting.error = uncertainty.Scalar());
  } catch (const InputError& error) {
    throw InputError("{}: the error of '{}': {}", location, path, error.what());
  }
  return setting;
}

/// A scalar, or for `node_types` also `{extends: PRESET, count: N}`.
std::string read_item(const YAML::Node& item, const std::string& path, const std::string& location) {
  if (path == "node_types" && item.IsMap()) {
    const YAML::Node type = value_named(item, value_named(item, "extends") ? "extends" : "preset");
    const YAML::Node count = value_named(item, "count");
    if (item.size() != 2 || !type || !count) {
      throw InputError("{}: a node type is like {{extends: hgx-h100, count: 4}}", location);
    }
    return fmt::format("{} x {}", count.Scalar(), type.Scalar());
  }
  if (!item.IsScalar() || item.Scalar().find(',') != std::string::npos) {
    throw InputError("{}: an item of '{}' is one value without commas", location, path);
  }
  return item.Scalar();
}

Setting read_list(const Source& source, const YAML::Node& list, const std::string& path, const std::string& location) {
  Setting setting{"", "", location};
  for (const YAML::Node& item : list) {
    if (!setting.item_locations.empty()) setting.text += ", ";
    setting.text += read_item(item, path, setting.item_locations.emplace_back(source.at(item.Mark())));
    if (setting.item_locations.size() > max_list_items) {
      throw InputError("{}: '{}' is past the limit of {} items", location, path, max_list_items);
    }
  }
  return setting;
}

class Reader {
 public:
  /// `bytes_read` is shared with the readers of the topology's node types.
  Reader(Settings& settings, Bytes& bytes_read) : settings_(settings), bytes_read_(bytes_read) {}

  void read(const Source& source) {
    if (!source.path.empty()) bytes_read_ += source.text.size();
    if (bytes_read_ > max_bytes_of_all_files) {
      throw InputError("{}: the topology's files together are past the limit of {}", source.name,
                       format_size(max_bytes_of_all_files));
    }
    const YAML::Node document = parse_document(source);
    chain_.push_back(&source);
    if (const YAML::Node parents = value_named(document, "extends"); parents && parents.IsSequence()) {
      for (const YAML::Node& parent : parents) extend(source, parent);
    } else if (parents) {
      extend(source, parents);
    }
    chain_.pop_back();

    // These two describe one file, so they are not inherited.
    const std::string first_line = source.name + ":1";
    settings_.set("name", {fs::path(source.name).stem().string(), "", first_line});
    settings_.set("description", {"", "", first_line});
    std::set<std::string> seen;
    read_section(source, document, "", seen);
    if (source.path.empty()) {
      read_findings_about(source);
    } else {
      paths_.insert(source.path.string());
    }
  }

  [[nodiscard]] const std::set<std::string>& paths() const { return paths_; }

 private:
  /// `tutti calibrate` and `tutti validate` write what they find about a preset or a part to files beside it.
  void read_findings_about(const Source& embedded) {
    const fs::path name = fs::path(embedded.name).lexically_relative("topologies").replace_extension();
    for (const char* folder : {"fitted", "validated"}) {
      for (const EmbeddedTopology& file : embedded_topologies()) {
        if (file.name != (folder / name).string()) continue;
        const Source findings = open_source(std::string(file.name), "", "");
        std::set<std::string> seen;
        read_section(findings, parse_document(findings), "", seen);
      }
    }
  }

  void extend(const Source& child, const YAML::Node& reference) {
    const std::string location = child.at(reference.Mark());
    if (!reference.IsScalar()) throw InputError("{}: 'extends' takes a preset, a path, or a list of them", location);
    if (++files_ > max_files) throw InputError("{}: a topology may draw on at most {} files", location, max_files);

    const fs::path file = fs::is_symlink(child.name) ? child.path : fs::path(child.name);
    const Source parent = open_source(reference.Scalar(), file.parent_path(), location + ": ");
    const auto repeated = std::ranges::find_if(
        chain_, [&](const Source* open) { return !parent.path.empty() && open->path == parent.path; });
    if (repeated != chain_.end()) {
      std::vector<std::string> cycle;
      std::for_each(repeated, chain_.end(), [&](const Source* open) { cycle.push_back(open->name); });
      throw InputError("{}: include cycle: {} -> {}", location, fmt::join(cycle, " -> "), cycle.front());
    }
    read(parent);
  }

  void read_section(const Source& source, const YAML::Node& section, const std::string& prefix,
                    std::set<std::string>& seen) {
    for (const auto& entry : section) {
      const std::string path = prefix + boost::to_lower_copy(entry.first.Scalar());
      const std::string location = source.at(entry.first.Mark());
      if (!seen.insert(path).second) throw InputError("{}: '{}' is set twice", location, path);
      if (path == "schema" || path == "extends") continue;

      settings_.expect_known(path, location);
      if (settings_.is_section(path) && entry.second.IsMap()) {
        read_section(source, entry.second, path + ".", seen);
      } else if (takes_list(path) && entry.second.IsSequence()) {
        settings_.set(path, read_list(source, entry.second, path, location));
      } else {
        settings_.set(path, read_value(entry.second, path, location));
      }
    }
  }

  Settings& settings_;
  Bytes& bytes_read_;
  std::vector<const Source*> chain_;
  std::set<std::string> paths_;
  int files_ = 1;
};

Topology read_topology(const Source& source, std::span<const std::string> overrides, Bytes& bytes_read) {
  Settings settings = blank_settings();
  Reader(settings, bytes_read).read(source);
  return parse_topology(source.name, std::move(settings), overrides);
}

std::vector<std::string> overrides_of_nodes(std::span<const std::string> overrides) {
  const std::set<std::string> sections = {"node", "gpu", "nvlink", "pcie", "socket_link", "nic"};
  std::vector<std::string> kept;
  for (const std::string& assignment : overrides) {
    if (sections.contains(cut(cut(assignment, "=").first, ".").first)) kept.push_back(assignment);
  }
  return kept;
}

void load_node_type(NodeType& type, std::span<const std::string> overrides, Bytes& bytes_read) {
  const fs::path folder = is_override(type.location) ? "" : fs::path(type.location).parent_path();
  const Topology node = read_topology(open_source(type.reference, folder, type.location + ": "), overrides, bytes_read);
  if (!node.node_types.empty() || !node.links.empty() || !node.faults.empty()) {
    throw InputError("{}: '{}' cannot be a node type, since it has node_types, links or faults", type.location,
                     type.reference);
  }
  type.node = std::make_shared<const Topology>(node);
}

}  // namespace

std::vector<std::string_view> preset_names() {
  return embedded_names(false);
}

std::set<std::string> files_of_topology(const std::string& name_or_path) {
  Settings settings = blank_settings();
  Bytes bytes_read = 0;
  Reader reader(settings, bytes_read);
  reader.read(open_source(name_or_path, "", ""));
  return reader.paths();
}

Topology load_topology(const std::string& name_or_path, std::span<const std::string> overrides) {
  Bytes bytes_read = 0;
  Topology topology = read_topology(open_source(name_or_path, "", ""), overrides, bytes_read);
  if (topology.node_types.size() > max_files) {
    throw InputError("{}: a topology may have at most {} node types", topology.location_of("node_types"), max_files);
  }
  for (NodeType& type : topology.node_types) {
    load_node_type(type, overrides_of_nodes(overrides), bytes_read);
    topology.projected = topology.projected || type.node->projected;
  }
  return topology;
}

}  // namespace tutti
