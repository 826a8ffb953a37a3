#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace tutti {

/// Enqueues a kernel that sets `*differs` if any byte is not the one that lies `period` before it.
cudaError_t find_break_in_period(const std::byte* data, std::size_t bytes, std::size_t period, std::byte* differs,
                                 cudaStream_t stream);

}  // namespace tutti
