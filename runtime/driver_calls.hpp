#pragma once

#include <cstdint>
#include <span>

#include "runtime/include/nccl.h"

// What only CUDA's driver offers, from 12.5 on. Without it, calls are staged and each records an event.
namespace tutti {

struct PlainAllocation {
  std::span<std::byte> memory = {};
  std::uint64_t identity = 0;
};
/// The allocation of cudaMalloc() on `device` that holds the buffer, or nothing. Peer access covers no other kind.
PlainAllocation plain_allocation_of(const void* buffer, int device);

bool streams_can_await_counts();
/// What follows on the stream waits until the count in GPU memory has reached `goal`. It takes no multiprocessor.
void await_count(cudaStream_t stream, const std::uint64_t* count, std::uint64_t goal);

}  // namespace tutti
