#pragma once

#include <optional>

#include "algorithms/schedule.hpp"

namespace tutti {

/// A schedule without its FIFOs, for ranks that can reach each other's buffers. A message that its receiver would only
/// copy to the output is stored there by its sender. One that is only a copy of the sender's input is loaded from
/// there by its receiver. Nothing then depends on anything else, so ranks need to meet only before and after.
struct DirectForm {
  /// One for each rank. A peer among the sources stands for its input, and among the sinks for its output.
  std::vector<Unrolled> programs;
  bool works_in_place = true;
};

/// Nothing where a message is of neither kind. A wave has at most `widest_wave` ports, or one lane.
std::optional<DirectForm> direct_form(const Schedule& schedule, std::uint32_t widest_wave);

}  // namespace tutti
