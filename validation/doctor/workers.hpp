#pragma once

#include <unordered_map>

#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

/// A worker is what makes calls in order, as a rank of each of its communicators: a process, or one of its GPUs or
/// threads.
using Workers = std::unordered_map<const Member*, int>;

Workers identify_workers(const Evidence& evidence);

}  // namespace tutti::doctor
