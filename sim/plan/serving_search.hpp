#pragma once

#include <vector>

#include "sim/plan/serving_point.hpp"

namespace tutti::serving {

/// Why nothing fits.
struct Shortfall {
  Layout closest;    ///< Of those allowed.
  MemoryUse needed;  ///< By it, for one sequence.
  double available = 0;
  std::optional<Layout> smallest_that_fits = {};  ///< Without pins or a bound on the GPUs.
  int gpus_needed = 0;                            ///< For that one, twice where the pools are apart.
};

/// All but the frontier meet the latency targets, and have the most tokens for each GPU of their kind.
struct Findings {
  std::vector<OperatingPoint> frontier;  ///< Fastest for a user first. These meet the time to the first token.
  std::optional<OperatingPoint> best;
  std::optional<OperatingPoint> simplest;  ///< The smallest tensor-parallel engine that does both, untuned.
  std::optional<OperatingPoint> together;
  std::optional<OperatingPoint> apart;
  std::optional<OperatingPoint> across;    ///< With the experts of a decoding engine on both sides of the network.
  std::optional<OperatingPoint> earliest;  ///< With the soonest first token, whatever the targets.
  std::optional<Shortfall> shortfall;

  /// The frontier's best point that gives each user at least this many tokens in a second.
  [[nodiscard]] const OperatingPoint* best_at(double tokens_per_user) const;
};

/// Tries layouts and batch sizes for the GPU of `roofline` on the fabric of `fabric`.
/// Throws InputError where the pins allow no layout.
Findings search(const Request& request, const plan::Roofline& roofline, Interconnect& fabric);

}  // namespace tutti::serving
