#include "models/token_costs.hpp"

#include <algorithm>

#include "models/topology_values.hpp"

namespace tutti {
namespace {

constexpr int most_token_blocks = 1024;
/// For a GPU that does not say how many multiprocessors it has.
constexpr int usual_multiprocessors = 128;

constexpr std::array<TokenMode, 5> token_modes = {{{"deepep", "low_latency", "direct", true},
                                                   {"deepep", "normal", "forward"},
                                                   {"trtllm", "nvlink_two_sided", "direct", false, false},
                                                   {"trtllm", "nvlink_one_sided", "direct", false, false},
                                                   {"tutti", "", ""}}};

std::string prefix_of(const TokenMode& mode, TokenPhase phase) {
  return fmt::format("moe.{}.{}.", mode.path(), name_of(phase));
}

/// Keeps the modes whose `field` is `wanted`.
void narrow(std::vector<const TokenMode*>& modes, std::string_view TokenMode::*field, std::string_view wanted,
            std::string_view what) {
  std::vector<std::string_view> names;
  for (const TokenMode* mode : modes) {
    if (names.empty() || names.back() != mode->*field) names.push_back(mode->*field);
  }
  const std::string_view name = names[find_name(what, wanted, names)];
  std::erase_if(modes, [&](const TokenMode* mode) { return mode->*field != name; });
}

}  // namespace

std::string TokenMode::path() const {
  return name.empty() ? std::string(library) : fmt::format("{}.{}", library, name);
}

std::vector<const TokenMode*> token_modes_of(const Topology& topology, const std::optional<std::string>& library,
                                             const std::optional<std::string>& mode) {
  std::vector<const TokenMode*> modes;
  for (const TokenMode& known : token_modes) {
    if (topology.settings.has_section("moe." + known.path())) modes.push_back(&known);
  }
  if (modes.empty()) {
    throw InputError("{} has no costs of dispatch and combine; let it extend a preset or parts/tutti", topology.name);
  }
  if (library || !mode) {
    narrow(modes, &TokenMode::library, library.value_or(std::string(modes.front()->library)),
           fmt::format("library for tokens on {}", topology.name));
  }
  if (!mode) return modes;
  std::erase_if(modes, [](const TokenMode* known) { return known->name.empty(); });
  if (modes.empty()) throw InputError("tutti has no modes; choose with --algo");
  narrow(modes, &TokenMode::name, *mode, "mode");
  return modes;
}

TokenCosts token_costs_of(const Topology& topology, const TokenMode& mode, TokenPhase phase) {
  const Values values(topology);
  const std::string prefix = prefix_of(mode, phase);
  return {.blocks = values.count_or("moe." + mode.path() + ".blocks", 1, most_token_blocks,
                                    topology.device.multiprocessors.value_or(usual_multiprocessors)),
          .launch_latency = values.get(prefix + "launch_latency", parse_duration),
          .peer_latency = values.get_or(prefix + "peer_latency", parse_duration, Seconds{}),
          .network_latency = values.get_or(prefix + "network_latency", parse_duration, Seconds{}),
          .relay_latency = values.get_or(prefix + "relay_latency", parse_duration, Seconds{}),
          .token_time = values.get_or(prefix + "token_time", parse_duration, Seconds{}),
          .block_bandwidth = values.get(prefix + "block_bandwidth", parse_bandwidth),
          .link_efficiency = values.get_or(prefix + "link_efficiency", parse_percentage, 1.0),
          .network_efficiency = values.get_or(prefix + "network_efficiency", parse_percentage, 1.0),
          .many_peers_efficiency =
              values.get_or(prefix + "many_peers_efficiency", parse_percentage, std::optional<double>()),
          .copy_cost = values.get_or(prefix + "copy_cost", parse_factor, 0.0)};
}

std::vector<std::string> token_cost_paths(const TokenMode& mode, TokenPhase phase) {
  std::vector<std::string> paths;
  for (const char* key :
       {"launch_latency", "peer_latency", "network_latency", "relay_latency", "token_time", "block_bandwidth",
        "link_efficiency", "network_efficiency", "many_peers_efficiency", "copy_cost"}) {
    paths.push_back(prefix_of(mode, phase) + key);
  }
  return paths;
}

std::vector<std::string> token_paths() {
  std::vector<std::string> paths = {"moe.validated"};
  for (const TokenMode& mode : token_modes) {
    paths.push_back("moe." + mode.path() + ".blocks");
    for (const TokenPhase phase : every<TokenPhase>())
      std::ranges::move(token_cost_paths(mode, phase), std::back_inserter(paths));
  }
  return paths;
}

}  // namespace tutti
