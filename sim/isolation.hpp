#pragma once

#include <functional>
#include <span>
#include <vector>

#include "algorithms/progress.hpp"

namespace tutti {

using Numbers = std::vector<double>;

/// Runs each piece of work in a process of its own, as many at once as there are cores, and returns what each
/// returned. SimGrid allows one engine and one platform in a process, and this way each run starts at time zero.
/// An exception in the work is thrown again here.
std::vector<Numbers> run_isolated(std::span<const std::function<Numbers()>> work, const Progress& progress = {});

}  // namespace tutti
