#pragma once

#include <optional>

#include "algorithms/kernel_shapes.hpp"
#include "algorithms/schedule.hpp"

namespace tutti {

/// Nothing where the rank's program is no hop.
std::optional<kernels::HopShape> hop_shape_of(const Schedule& schedule, int rank);

}  // namespace tutti
