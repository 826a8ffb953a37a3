#pragma once

#include "validation/checkup/check.hpp"
#include "validation/checkup/machine.hpp"

namespace tutti::checkup {

/// `needs_gpu` is what the user's choice of backend says, if there is one.
std::vector<Check> checks_of(const Machine& machine, std::optional<bool> needs_gpu = {});

}  // namespace tutti::checkup
