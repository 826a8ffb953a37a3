#pragma once

#include "validation/regression/curve.hpp"
#include "validation/regression/noise.hpp"

namespace tutti::regression {

/// A band whose times moved by more than noise explains. Both figures are logarithms of a ratio of times.
struct Shift {
  Band band;
  double change = 0;      ///< The median. Positive is slower.
  double allowance = 0;   ///< What it had to pass.
  bool is_spike = false;  ///< It may be a passing disturbance.
};

struct Shifts {
  std::vector<Shift> found;  ///< By size.
  /// The allowance for a band of three sizes, at the median over the curve: what a quiet result rules out.
  double resolution = 0;
};

/// The curves have the same sizes, and at least one.
Shifts find_shifts(const Curve& before, const Curve& after, Strictness strictness);

}  // namespace tutti::regression
