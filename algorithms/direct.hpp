#pragma once

#include <optional>

#include "algorithms/job.hpp"
#include "algorithms/schedule.hpp"

namespace tutti {

/// A schedule without its FIFOs, for ranks that can reach each other's buffers. A message that its receiver would only
/// copy to the output is stored there by its sender. One that is only a copy of the sender's input is loaded from
/// there by its receiver. Nothing then depends on anything else, so ranks need to meet only before and after.
struct DirectForm {
  /// Of one rank. A peer among the sources stands for its input, and among the sinks for its output.
  Unrolled program;
  bool works_in_place = true;
  int peers = 0;
  int busiest = 0;  ///< The most blocks that any rank loads and stores.

  /// `job` is the same call, staged. Its links carry the same bytes.
  [[nodiscard]] Seconds estimate(const Job& job) const;
};

/// Nothing where a message is of neither kind. A wave has at most `widest_wave` ports, or one lane.
std::optional<DirectForm> direct_form(const Schedule& schedule, int rank, std::uint32_t widest_wave);

}  // namespace tutti
