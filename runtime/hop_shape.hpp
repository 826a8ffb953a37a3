#pragma once

#include <optional>

#include "algorithms/schedule.hpp"
#include "kernels/hop_launch.hpp"

namespace tutti {

/// Nothing where the rank's program is no hop.
std::optional<kernels::HopShape> hop_shape_of(const Schedule& schedule, int rank);

}  // namespace tutti
