#pragma once

#include "kernels/launch.hpp"

namespace tutti::kernels {

/// Runs all channels of a call on the calling thread, one after another.
void run_on_host(const Launch& launch, DataType type, Protocol protocol);

void exchange_on_host(const Exchange<max_parcels>& exchange);

/// A kernel whose one parameter is a Launch, with a block for each channel. Only builds with a GPU backend have it.
const void* gpu_kernel(DataType type, Protocol protocol);
/// Likewise for an Exchange of `few_parcels` or of `max_parcels`, with `max_moving_threads` threads in a block.
const void* gpu_exchange_kernel(std::uint32_t capacity);

}  // namespace tutti::kernels
