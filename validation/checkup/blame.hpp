#pragma once

#include "validation/checkup/check.hpp"
#include "validation/checkup/shortfall.hpp"

namespace tutti::checkup {

/// A line for each kind of path, and one for each part of the cluster that accounts for slow or corrupt ones.
std::vector<Check> judge_paths(std::span<const Path> paths, const Sites& sites, Bytes size, const Standard& standard);

}  // namespace tutti::checkup
