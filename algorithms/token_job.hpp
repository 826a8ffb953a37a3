#pragma once

#include <map>

#include "algorithms/token_load.hpp"
#include "models/token_costs.hpp"

namespace tutti {

/// One dispatch or combine with its costs, as the estimate and the simulator both time it.
struct TokenJob {
  /// The fabric's links, and then each rank's thread blocks.
  using Resource = int;
  struct Use {
    Resource resource = 0;
    Seconds busy{};  ///< If it had the resource to itself.
  };
  /// Starts once the legs in `after` have arrived, and arrives `latency` after its uses have all ended.
  struct Leg {
    std::string_view name;
    int rank = -1;  ///< Or the busiest of all.
    std::vector<Use> uses = {};
    Seconds latency{};
    std::vector<int> after = {};
  };

  const Fabric* fabric = nullptr;
  int blocks = 1;
  Seconds launch{};
  std::vector<Leg> legs = {};  ///< Each after all that it waits for.

  [[nodiscard]] bool is_link(Resource resource) const { return resource < std::ssize(fabric->links()); }
  /// The longest path, with no leg slowing another. That is the time of a folded job that runs alone.
  [[nodiscard]] Seconds estimate() const;
  /// The same without any data.
  [[nodiscard]] Seconds latency() const;
  /// For how long each resource is in use.
  [[nodiscard]] std::map<Resource, Seconds> busy_times() const;
};

/// What a job is made from, apart from its routing.
struct TokenCall {
  const Fabric* fabric = nullptr;
  TokenCosts costs;
  TokenShape shape;
  TokenPhase phase = TokenPhase::dispatch;
  int tokens = 1;

  /// Each leg stands for the busiest rank and links.
  [[nodiscard]] TokenJob folded_job(const TokenLoad& load) const;
  /// With legs for every rank, on the links that its messages cross. `counts` must be of this phase.
  [[nodiscard]] TokenJob exact_job(const TokenCounts& counts) const;
};

}  // namespace tutti
