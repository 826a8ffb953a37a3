#pragma once

#include <functional>

#include "models/tuning/table.hpp"

namespace tutti::tuning {

/// For each size, which of several choices to take. `times[choice][size]` is infinite where it is unknown, and each
/// size needs one that is not. A change must save `least_saving` of one time, so that near ties make no thresholds.
std::vector<std::size_t> lower_envelope(const std::vector<std::vector<double>>& times, double least_saving);

/// Fills in each range's time, runner-up and gain from the section's curves. `usual_at` gives the library's default.
void annotate(Section& section, const std::function<std::optional<Recipe>(Bytes)>& usual_at);

/// Where a straight line between two sizes, on a scale of their logarithms, passes through 0.
Bytes size_at_zero(Bytes below, double at_below, Bytes above, double at_above);

}  // namespace tutti::tuning
