#pragma once

#include "validation/checkup/path.hpp"

namespace tutti::checkup {

/// Up to here every pair is timed.
inline constexpr int most_ranks_for_all_pairs = 32;

/// The pairs to time, in rounds in which no rank comes twice. In a larger job a rank meets its nearest neighbours on
/// its host, and a few ranks elsewhere.
std::vector<std::vector<Pair>> plan_rounds(const Sites& sites);

}  // namespace tutti::checkup
