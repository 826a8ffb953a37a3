#include "models/evidence.hpp"

#include <algorithm>
#include <array>

#include "models/hash.hpp"
#include "models/llm/planning_paths.hpp"
#include "models/topology_values.hpp"

namespace tutti {
namespace {

constexpr std::array<std::string_view, 4> arithmetic_names = {"plain", "unswitched", "int8", "fp8"};
constexpr std::array<std::string_view, 2> launch_names = {"launches", "graphs"};
constexpr std::array<std::string_view, 2> point_names = {"fitted", "held-out"};

bool bears_on(Library library, std::string_view path) {
  constexpr std::array<std::string_view, 6> labels = {"name",  "description", "projected",
                                                      "nodes", "validated",   "timed_as"};
  constexpr std::array<std::string_view, 4> own_limits = {"gpu.model", "gpu.multiprocessors", "gpu.cache",
                                                          "gpu.cache_bandwidth"};
  if (library != Library::tutti && std::ranges::count(own_limits, path) > 0) return false;
  if (std::ranges::count(llm::planning_paths, path) > 0) return false;
  const std::string section = cut(path, ".").first;
  const auto is_of_other = [&](Library other) { return other != library && section == section_of(other); };
  return std::ranges::count(labels, path) == 0 && std::ranges::none_of(every<Library>(), is_of_other);
}

ErrorRecord parse_record(const std::string& text) {
  const std::vector<std::string> fields = split_list(text, ';');
  if (fields.size() != 10) throw InputError("'{}' is not as `tutti calibrate` writes it; calibrate again", text);
  const auto count = [](const std::string& number) { return parse_count(number, 1, INT32_MAX); };
  const auto share = [](const std::string& field) { return parse_factor(cut(field, "%").first) / 100; };
  const auto [gpus, domains] = cut(fields[3], " GPUs in ");
  const auto [smallest, largest] = cut(fields[4], " to ");
  const auto [points, kind_of_points] = cut(fields[6], " ");
  return {.library = parse_name<Library>(fields[0]),
          .collective = parse_name<Collective>(fields[1]),
          .arithmetic = static_cast<Arithmetic>(find_name("arithmetic", fields[2], arithmetic_names)),
          .gpus = count(gpus),
          .domains = count(domains),
          .smallest = parse_size(smallest),
          .largest = parse_size(largest),
          .graph = find_name("kind of launch", fields[5], launch_names) == 1,
          .points = count(points),
          .held_out = find_name("kind of points", kind_of_points, point_names) == 1,
          .median = share(fields[7]),
          .p90 = share(fields[8]),
          .digest = fields[9]};
}

}  // namespace

Arithmetic arithmetic_of(const Call& call) {
  const bool is_byte = size_of(call.type) == 1;
  // NCCL keeps 8-bit floats off long rings, even in an all-gather.
  if (is_byte && is_floating(call.type) && (reduces(call.collective) || call.collective == Collective::all_gather)) {
    return Arithmetic::fp8;
  }
  if (!reduces(call.collective)) return Arithmetic::plain;
  if (is_byte) return Arithmetic::int8;
  return switches_reduce(call.type, call.op) ? Arithmetic::plain : Arithmetic::unswitched;
}

std::string digest_of(const Topology& topology, Library library) {
  std::uint64_t digest = 0;
  for (const auto& [path, setting] : topology.settings.values()) {
    if (setting.text.empty() || setting.text == "none" || !bears_on(library, path)) continue;
    for (const char letter : fmt::format("{}={}\n", path, setting.text)) {
      if (letter != ' ') digest = hash_of(digest, static_cast<unsigned char>(letter));
    }
  }
  return fmt::format("{:08x}", static_cast<std::uint32_t>(digest));
}

std::string ErrorRecord::text() const {
  return fmt::format("{}; {}; {}; {} GPUs in {}; {} to {}; {}; {} {}; {:.1f}% median; {:.1f}% p90; {}",
                     name_of(library), name_of(collective), arithmetic_names.at(static_cast<std::size_t>(arithmetic)),
                     gpus, domains, format_size(smallest), format_size(largest), launch_names.at(graph ? 1 : 0), points,
                     point_names.at(held_out ? 1 : 0), 100 * median, 100 * p90, digest);
}

std::vector<ErrorRecord> error_records(const Topology& topology) {
  std::vector<ErrorRecord> records;
  Values(topology).each("validated", [&](const std::string& text, const std::string& /*location*/) {
    records.push_back(parse_record(text));
  });
  return records;
}

}  // namespace tutti
