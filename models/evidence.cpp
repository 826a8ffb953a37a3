#include "models/evidence.hpp"

#include <algorithm>
#include <array>

#include "models/hash.hpp"
#include "models/topology_values.hpp"

namespace tutti {
namespace {

constexpr std::array<std::string_view, 4> arithmetic_names = {"plain", "unswitched", "int8", "fp8"};
constexpr std::array<std::string_view, 2> launch_names = {"launches", "graphs"};
constexpr std::array<std::string_view, 2> point_names = {"fitted", "held-out"};

/// `costs` is the section of the library that is predicted.
bool bears_on(std::string_view costs, std::string_view path) {
  constexpr std::array<std::string_view, 10> fabric = {"node_types", "placement",   "links", "node",    "nvlink",
                                                       "pcie",       "socket_link", "nic",   "network", "faults"};
  constexpr std::array<std::string_view, 4> own_limits = {"gpu.model", "gpu.multiprocessors", "gpu.cache",
                                                          "gpu.cache_bandwidth"};
  constexpr std::array<std::string_view, 3> memory = {"gpu.memory_bandwidth", "gpu.memory_efficiency",
                                                      "gpu.memory_latency"};
  if (std::ranges::count(own_limits, path) > 0) return costs == section_of(Library::tutti);
  return std::ranges::count(fabric, cut(path, ".").first) > 0 || std::ranges::count(memory, path) > 0 ||
         path.starts_with(std::string(costs) + ".");
}

ErrorRecord parse_record(const std::string& text, bool of_tokens) {
  const std::vector<std::string> fields = split_list(text, ';');
  if (fields.size() != 10) throw InputError("'{}' is not as `tutti calibrate` writes it; calibrate again", text);
  const auto count = [](const std::string& number) { return parse_count(number, 1, INT32_MAX); };
  const auto share = [](const std::string& field) { return parse_factor(cut(field, "%").first) / 100; };
  const auto [gpus, domains] = cut(fields[3], " GPUs in ");
  const auto [smallest, largest] = cut(fields[4], " to ");
  const auto [points, kind_of_points] = cut(fields[6], " ");
  ErrorRecord record = {.gpus = count(gpus),
                        .domains = count(domains),
                        .smallest = parse_size(smallest),
                        .largest = parse_size(largest),
                        .graph = find_name("kind of launch", fields[5], launch_names) == 1,
                        .points = count(points),
                        .held_out = find_name("kind of points", kind_of_points, point_names) == 1,
                        .median = share(fields[7]),
                        .p90 = share(fields[8]),
                        .digest = fields[9]};
  if (of_tokens) {
    record.exchange = fmt::format("{}; {}; {}", fields[0], fields[1], fields[2]);
  } else {
    record.library = parse_name<Library>(fields[0]);
    record.collective = parse_name<Collective>(fields[1]);
    record.arithmetic = static_cast<Arithmetic>(find_name("arithmetic", fields[2], arithmetic_names));
  }
  return record;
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

std::string digest_of(const Topology& topology, std::string_view costs) {
  std::uint64_t digest = 0;
  for (const auto& [path, setting] : topology.settings.values()) {
    if (setting.text.empty() || setting.text == "none" || !bears_on(costs, path)) continue;
    for (const char letter : fmt::format("{}={}\n", path, setting.text)) {
      if (letter != ' ') digest = hash_of(digest, static_cast<unsigned char>(letter));
    }
  }
  return fmt::format("{:08x}", static_cast<std::uint32_t>(digest));
}

std::string ErrorRecord::text() const {
  const std::string call = fmt::format("{}; {}; {}", name_of(library), name_of(collective),
                                       arithmetic_names.at(static_cast<std::size_t>(arithmetic)));
  return fmt::format("{}; {} GPUs in {}; {} to {}; {}; {} {}; {:.1f}% median; {:.1f}% p90; {}",
                     exchange.empty() ? call : exchange, gpus, domains, format_size(smallest), format_size(largest),
                     launch_names.at(graph ? 1 : 0), points, point_names.at(held_out ? 1 : 0), 100 * median, 100 * p90,
                     digest);
}

std::string exchange_of(const TokenMode& mode, TokenPhase phase, const TokenShape& shape) {
  return fmt::format("{}; {}; top-{} of {}", mode.path(), name_of(phase), shape.top_k, shape.hidden);
}

std::vector<ErrorRecord> error_records(const Topology& topology, bool of_tokens) {
  std::vector<ErrorRecord> records;
  Values(topology).each(of_tokens ? "moe.validated" : "validated",
                        [&](const std::string& text, const std::string& /*location*/) {
                          records.push_back(parse_record(text, of_tokens));
                        });
  return records;
}

}  // namespace tutti
