#include "models/library_costs.hpp"

#include "models/topology_values.hpp"

namespace tutti {
namespace {

constexpr int most_channels = 256;

/// Their sections, and the protocols whose costs they have where a topology gives none.
constexpr std::array<std::pair<const char*, Protocol>, 3> shortcuts = {
    {{"library.direct", Protocol::simple}, {"library.hop_group", Protocol::ll}, {"library.lone_hop", Protocol::ll}}};

Bytes parse_buffer_size(std::string_view text) {
  const Bytes bytes = parse_size(text);
  if (bytes < 1024 || bytes > 64 << 20 || bytes % 1024 != 0) {
    throw InputError("'{}' is not a whole number of KiB from 1 KiB to 64 MiB", text);
  }
  return bytes;
}

int parse_release(std::string_view text) {
  const std::vector<std::string> numbers = split_list(text, '.');
  if (numbers.size() < 2 || numbers[0] != "2") throw InputError("'{}' is not a version like 2.29", text);
  return parse_count(numbers[1], 0, 999);
}

LibraryCosts read_common(const Values& values, Library library) {
  const std::string section = section_of(library);
  LibraryCosts costs{library, values.get(section + ".launch_latency", parse_duration),
                     values.get(section + ".channel_latency", parse_duration),
                     values.count(section + ".max_channels", 1, most_channels)};
  for (const Protocol protocol : every<Protocol>()) {
    const std::string prefix = fmt::format("{}.{}.", section, name_of(protocol));
    const auto get = [&](const char* key, auto parse) { return values.get(prefix + key, parse); };
    ProtocolCosts& of_protocol = costs.protocols.at(static_cast<std::size_t>(protocol));
    const auto get_or_zero = [&](const char* key) { return values.get_or(prefix + key, parse_duration, Seconds{}); };
    of_protocol = {get("step_latency", parse_duration), get_or_zero("peer_latency"), get_or_zero("signal_latency"),
                   get("block_bandwidth", parse_bandwidth),
                   values.get_or(prefix + "link_efficiency", parse_percentage, 1.0)};
    of_protocol.start_latency = get_or_zero("start_latency");
    if (library != Library::tutti) continue;
    of_protocol.slice = get("slice", parse_buffer_size);
    of_protocol.window = get("window", parse_buffer_size);
  }
  return costs;
}

LibraryCosts read_vendor(const Values& values, Library library) {
  LibraryCosts costs = read_common(values, library);
  const std::string prefix = section_of(library) + ".";
  const std::string architecture = prefix + "architecture";
  if (library == Library::nccl) {
    costs.architecture = values.choice<Architecture>(architecture, {"ampere", "hopper", "blackwell"});
    costs.release = values.get_or("nccl.version", parse_release, costs.release);
  } else {
    costs.architecture =
        values.choice<bool>(architecture, {"gfx942", "gfx950"}) ? Architecture::gfx950 : Architecture::gfx942;
  }
  costs.send_latency = values.get(prefix + "send_latency", parse_duration);
  costs.piece_latency = values.get(prefix + "simple.piece_latency", parse_duration);
  costs.reduce_cost = values.get(prefix + "reduce_cost", parse_factor);
  costs.byte_reduce_cost = values.get(prefix + "byte_reduce_cost", parse_factor);
  costs.fan_out_cost = values.get(prefix + "fan_out_cost", parse_factor);
  costs.tree_efficiency = values.get_or(prefix + "tree_efficiency", parse_percentage, 1.0);
  costs.store_bandwidth = values.get_or(prefix + "store_bandwidth", parse_bandwidth, costs.store_bandwidth);
  return costs;
}

/// A lone --set of a library's cost would otherwise be blamed for all the others that are missing.
void expect_described(const Settings& settings, Library library) {
  const std::string prefix = section_of(library) + ".";
  if (settings.find(prefix + "launch_latency") != nullptr && settings.find(prefix + "max_channels") != nullptr) return;
  std::string location;
  for (const auto& [path, setting] : settings.values()) {
    if (!path.starts_with(prefix)) continue;
    if (!is_override(setting.location)) return;
    location = setting.location;
  }
  throw InputError("{}: {} has no {}, so it has no such value to change", location, settings.find("name")->text,
                   name_of(library));
}

}  // namespace

std::string section_of(Library library) {
  return library == Library::tutti ? "library" : std::string(name_of(library));
}

std::vector<std::string> library_paths() {
  std::vector<std::string> paths = {"nccl.version", "library.miss_cost", "library.store_cost"};
  const auto add = [&](const std::string& section, std::initializer_list<const char*> keys) {
    for (const char* key : keys) paths.push_back(fmt::format("{}.{}", section, key));
  };
  for (const Library library : every<Library>()) {
    const std::string section = section_of(library);
    add(section, {"launch_latency", "channel_latency", "max_channels"});
    if (library != Library::tutti) {
      add(section, {"architecture", "send_latency", "simple.piece_latency", "reduce_cost", "byte_reduce_cost",
                    "fan_out_cost", "store_bandwidth", "tree_efficiency"});
    }
    for (const Protocol protocol : every<Protocol>()) {
      const std::string inner = fmt::format("{}.{}", section, name_of(protocol));
      add(inner,
          {"start_latency", "step_latency", "peer_latency", "signal_latency", "block_bandwidth", "link_efficiency"});
      if (library == Library::tutti) add(inner, {"slice", "window"});
    }
  }
  for (const auto& shortcut : shortcuts)
    add(shortcut.first, {"start_latency", "step_latency", "peer_latency", "signal_latency", "block_bandwidth"});
  return paths;
}

LibraryCosts read_own_costs(const Values& values) {
  LibraryCosts costs = read_common(values, Library::tutti);
  costs.store_cost = values.get_or("library.store_cost", parse_factor, 0.0);
  costs.miss_cost = values.get_or("library.miss_cost", parse_factor, 0.0);
  for (std::size_t index = 0; index < shortcuts.size(); ++index) {
    const std::string prefix = std::string(shortcuts.at(index).first) + ".";
    ProtocolCosts& own = costs.shortcuts.at(index) = costs.of(shortcuts.at(index).second);
    own.start_latency = values.get_or(prefix + "start_latency", parse_duration, own.start_latency);
    own.step_latency = values.get_or(prefix + "step_latency", parse_duration, own.step_latency);
    own.peer_latency = values.get_or(prefix + "peer_latency", parse_duration, own.peer_latency);
    own.signal_latency = values.get_or(prefix + "signal_latency", parse_duration, own.signal_latency);
    own.block_bandwidth = values.get_or(prefix + "block_bandwidth", parse_bandwidth, own.block_bandwidth);
  }
  return costs;
}

std::optional<LibraryCosts> read_vendor_costs(const Values& values, const Settings& settings) {
  std::optional<LibraryCosts> latest;
  int latest_order = -1;
  for (const Library library : {Library::nccl, Library::rccl}) {
    if (!settings.has_section(section_of(library))) continue;
    expect_described(settings, library);
    const LibraryCosts costs = read_vendor(values, library);
    const int order = settings.find(section_of(library) + ".max_channels")->order;
    if (std::exchange(latest_order, order) < order) latest = costs;
  }
  return latest;
}

}  // namespace tutti
