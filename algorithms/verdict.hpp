#pragma once

#include "algorithms/schedule.hpp"

namespace tutti {

/// What all ranks can tell of a schedule without talking.
struct Verdict {
  bool fits_a_kernel = true;
  bool rounds_once = true;  ///< Every reduction takes all ranks' operands in one step, in the order of ranks.
  bool hops = true;         ///< Every program has a HopShape, and the parts are one for each hop.
  std::uint64_t parts = 1;  ///< The most that one connection carries for each slice.
};
Verdict judge(const Schedule& schedule);

bool fits_a_kernel(const Unrolled& program);
/// In rising order.
std::vector<std::uint32_t> peers_of(const Unrolled& program);

}  // namespace tutti
