#include "models/topology.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "models/error.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

std::vector<std::string_view> known_paths() {
  // clang-format off
  return {"name", "description", "nodes", "node.gpus", "node.nics",
          "gpu.memory_bandwidth", "gpu.memory_efficiency", "gpu.memory_latency",
          "nvlink.bandwidth", "nvlink.efficiency", "nvlink.latency", "nvlink.nodes_per_domain",
          "pcie.bandwidth", "pcie.efficiency", "pcie.latency",
          "nic.bandwidth", "nic.efficiency", "nic.latency",
          "network.nodes_per_leaf", "network.oversubscription", "network.latency",
          "library.launch_latency", "library.channel_latency", "library.max_channels",
          "library.ll.step_latency", "library.ll.peer_latency", "library.ll.signal_latency",
          "library.ll.block_bandwidth", "library.ll.slice", "library.ll.window",
          "library.simple.step_latency", "library.simple.peer_latency", "library.simple.signal_latency",
          "library.simple.block_bandwidth", "library.simple.slice", "library.simple.window"};
  // clang-format on
}

Bytes parse_buffer_size(std::string_view text) {
  const Bytes bytes = parse_size(text);
  if (bytes < 1024 || bytes > 64 << 20 || bytes % 1024 != 0) {
    throw InputError("'{}' is not a whole number of KiB from 1 KiB to 64 MiB", text);
  }
  return bytes;
}

/// Parses the values of a topology, and blames errors on the line that set them.
class Values {
 public:
  explicit Values(const Topology& topology) : topology_(topology) {}

  template <class Parse>
  auto get(const std::string& path, Parse parse) const {
    const Setting* setting = topology_.settings.find(path);
    if (setting == nullptr) {
      throw InputError("{}: '{}' is missing; set it, or extend a preset", topology_.location_of(path), path);
    }
    try {
      return parse(setting->text);
    } catch (const InputError& error) {
      throw InputError("{}: {}: {}", setting->location, path, error.what());
    }
  }

  [[nodiscard]] int count(const std::string& path, int least, int most) const {
    return get(path, [&](std::string_view text) { return parse_count(text, least, most); });
  }

  [[nodiscard]] LinkSpec link(const std::string& prefix) const {
    return {get(prefix + "bandwidth", parse_bandwidth), get(prefix + "efficiency", parse_percentage),
            get(prefix + "latency", parse_duration)};
  }

  [[nodiscard]] LibraryCosts library() const {
    LibraryCosts costs{get("library.launch_latency", parse_duration),
                       get("library.channel_latency", parse_duration),
                       count("library.max_channels", 1, 256),
                       {}};
    for (const Protocol protocol : every<Protocol>()) {
      const std::string prefix = fmt::format("library.{}.", name_of(protocol));
      costs.protocols.at(static_cast<std::size_t>(protocol)) = {
          get(prefix + "step_latency", parse_duration),   get(prefix + "peer_latency", parse_duration),
          get(prefix + "signal_latency", parse_duration), get(prefix + "block_bandwidth", parse_bandwidth),
          get(prefix + "slice", parse_buffer_size),       get(prefix + "window", parse_buffer_size)};
    }
    return costs;
  }

 private:
  const Topology& topology_;
};

void apply_override(const std::string& assignment, Settings& settings) {
  const std::string location = "--set " + assignment;
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw InputError("{}: expected PATH=VALUE, as in nic.bandwidth=800Gb/s", location);
  settings.set(boost::trim_copy(assignment.substr(0, equals)),
               {boost::trim_copy(assignment.substr(equals + 1)), "", location});
}

}  // namespace

std::string Topology::location_of(std::string_view path) const {
  const Setting* setting = settings.find(path);
  if (setting == nullptr) setting = settings.find(path.substr(0, path.find('.')));
  return setting == nullptr ? file + ":1" : setting->location;
}

Settings blank_settings() {
  return Settings(known_paths());
}

Topology parse_topology(std::string file, Settings settings, std::span<const std::string> overrides) {
  for (const std::string& assignment : overrides) apply_override(assignment, settings);
  Topology topology{.settings = settings, .file = std::move(file)};

  constexpr int many = 1'000'000;
  const Values values(topology);
  topology.name = settings.find("name")->text;
  topology.description = settings.find("description")->text;
  if (settings.find("nodes") != nullptr) topology.nodes = values.count("nodes", 1, many);
  topology.gpus_per_node = values.count("node.gpus", 1, 1024);
  topology.nics_per_node = values.count("node.nics", 0, topology.gpus_per_node * 8);
  topology.memory = values.link("gpu.memory_");
  if (settings.has_section("nvlink")) {
    topology.nvlink = {values.link("nvlink."), values.count("nvlink.nodes_per_domain", 1, many)};
  }
  for (const std::string part : {"pcie", "nic"}) {  // A mistake is one even where there is no network.
    if (settings.has_section(part)) static_cast<void>(values.link(part + "."));
  }
  if (settings.has_section("network")) {
    topology.network = {values.link("pcie."), values.link("nic."), values.count("network.nodes_per_leaf", 1, many),
                        values.get("network.oversubscription", parse_ratio),
                        values.get("network.latency", parse_duration)};
  }
  topology.library = values.library();
  return topology;
}

}  // namespace tutti
