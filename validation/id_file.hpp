#pragma once

#include <chrono>

#include "runtime/include/nccl.h"
#include "validation/launch.hpp"

namespace tutti {

/// Every rank of a launched job calls this, and gets rank 0's `id`. It travels in files that only their user can read,
/// which are gone afterwards. Throws InputError, naming a rank that did not come, once `patience` has run out.
ncclUniqueId hand_over_id(const Launch& launch, const ncclUniqueId& id, std::chrono::seconds patience);

}  // namespace tutti
