#pragma once

#include "sim/tuning/timings.hpp"

namespace tutti::tuning {

/// A choice, from a size up to the next one's.
struct Reign {
  Bytes from = 0;
  Choice choice;
};

/// The lower envelope of what has been simulated at `sizes`, which rise. At each threshold the later choice is the
/// faster, and one byte below it is not. It simulates what more it needs.
std::vector<Reign> find_reigns(Timings& timings, const std::vector<Bytes>& sizes);

}  // namespace tutti::tuning
