#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/routing.hpp"
#include "models/topology.hpp"

// The libraries that dispatch and combine, and what they cost beside the fabric's own time.
namespace tutti {

/// One library's way to do both.
struct TokenMode {
  std::string_view library;
  std::string_view name;
  std::string_view algorithm;   ///< Empty where it can run any.
  bool row_per_expert = false;  ///< It sends a token once for each expert, and not once for each rank.
  bool uses_network = true;

  /// As in "deepep.normal", which is also its place under `moe` in a topology.
  [[nodiscard]] std::string path() const;
};

/// Those that the topology describes, of one library or else of the first that it has. Throws InputError if none is.
std::vector<const TokenMode*> token_modes_of(const Topology& topology, const std::optional<std::string>& library,
                                             const std::optional<std::string>& mode = {});

/// Of one phase. docs/moe.md describes each value.
struct TokenCosts {
  int blocks = 1;
  Seconds launch_latency{};
  Seconds peer_latency{};
  Seconds network_latency{};
  Seconds relay_latency{};
  Seconds token_time{};
  Bandwidth block_bandwidth;
  double link_efficiency = 1;
  double network_efficiency = 1;
  std::optional<double> many_peers_efficiency = {};
  double copy_cost = 0;
};
TokenCosts token_costs_of(const Topology& topology, const TokenMode& mode, TokenPhase phase);

/// The keys of one phase's costs, and of the whole section `moe`.
std::vector<std::string> token_cost_paths(const TokenMode& mode, TokenPhase phase);
std::vector<std::string> token_paths();

}  // namespace tutti
