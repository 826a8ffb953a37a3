#pragma once

#include <array>
#include <optional>

#include "algorithms/schedule.hpp"
#include "kernels/line_launch.hpp"

namespace tutti {

/// A rank's program, where it can run as a kernels::Hop.
struct HopShape {
  struct Row {
    std::optional<std::uint32_t> from;  ///< The block of the input that goes to this rank.
    std::optional<std::uint32_t> to;    ///< The block of the output that comes from it.
  };
  std::array<Row, kernels::max_hop_ranks> rows;
  kernels::Hop::Kind kind = kernels::Hop::copies;

  /// Nothing for any other program.
  static std::optional<HopShape> of(const Schedule& schedule, int rank);
};

}  // namespace tutti
