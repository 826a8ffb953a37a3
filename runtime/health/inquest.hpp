#pragma once

#include "runtime/health/caller.hpp"
#include "runtime/health/wording.hpp"

namespace tutti::health {

/// For two ranks that seem to be in different calls: finds the first that differs, and asks all ranks what they made
/// there, to tell which is the odd one. `then` gets nothing if no rank's log shows a difference.
void hold_inquest(Caller& caller, const Crew& crew, int a, int b, std::function<void(std::optional<Verdict>)> then);

}  // namespace tutti::health
