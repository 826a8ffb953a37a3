#pragma once

#include <functional>
#include <vector>

namespace tutti {

/// Gives its value at a point, and fills in the gradient there.
using Smooth = std::function<double(const std::vector<double>& at, std::vector<double>& gradient)>;

/// A local minimum within the bounds.
std::vector<double> minimise(Smooth function, std::vector<double> start, const std::vector<double>& lower,
                             const std::vector<double>& upper);

}  // namespace tutti
