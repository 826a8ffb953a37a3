#pragma once

#include <span>

#include "validation/checkup/check.hpp"

namespace tutti::checkup {

/// A line for each topic on which the hosts differ, or one that says that they do not.
std::vector<Check> differences_between(std::span<const HostChecks> hosts);

}  // namespace tutti::checkup
