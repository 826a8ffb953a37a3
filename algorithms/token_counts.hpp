#pragma once

#include <array>
#include <vector>

#include "algorithms/token_schedule.hpp"
#include "models/routing.hpp"

namespace tutti {

/// The rows that one rank hands to another, or to itself, in dispatch.
struct TokenMessage {
  int from = 0;
  int to = 0;
  int rows = 0;
};

/// A schedule's counts under one routing. The first hop leaves each token's source, and the second a relay.
struct TokenCounts {
  std::array<std::vector<TokenMessage>, 2> hops;
  double remote_rows = 0;  ///< How many other ranks a token reaches, on average.

  /// The same hops backwards, which is what combine sends.
  [[nodiscard]] TokenCounts reversed() const;
};

/// Routes `tokens` of each rank as in `round`. With `row_per_expert`, a rank gets a token again for each expert.
TokenCounts count_tokens(const TokenSchedule& schedule, const TokenShape& shape, const Router& router, int tokens,
                         std::uint64_t round, bool row_per_expert);

}  // namespace tutti
