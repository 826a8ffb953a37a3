#pragma once

#include "validation/regression/curve.hpp"
#include "validation/regression/noise.hpp"

namespace tutti::regression {

/// How much longer a point takes than another point of its curve shows to be possible: a larger size in less time,
/// or a smaller one at more bandwidth.
struct Excess {
  double amount = 0;        ///< The logarithm of a ratio of times, and never negative.
  std::size_t witness = 0;  ///< That other point.
};
std::vector<Excess> excesses_of(const Curve& curve);

struct Dip {
  Band band;
  std::size_t deepest = 0;
  Excess excess;  ///< At the deepest point.
  double allowance = 0;
};

std::vector<Dip> find_dips(const Curve& curve, Strictness strictness);

}  // namespace tutti::regression
