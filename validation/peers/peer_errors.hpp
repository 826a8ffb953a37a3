#pragma once

#include "runtime/include/nccl.h"

namespace tutti {

/// Keeps `reason`, which must last, for this thread's ncclGetLastError.
ncclResult_t refuse_call(const char* reason);

}  // namespace tutti
