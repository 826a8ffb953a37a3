#pragma once

#include <optional>
#include <string>

#include "algorithms/schedule.hpp"

namespace tutti {

/// Runs a schedule on symbolic data, out of place and in place, through the shallowest FIFOs of any protocol.
/// Returns its first fault: an output that does not hold each contribution exactly once, a buffer overwritten
/// while it is live, a message that nobody takes, or a deadlock.
std::optional<std::string> find_fault(const Schedule& schedule);

}  // namespace tutti
