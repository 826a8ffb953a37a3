#pragma once

#include "kernels/launch.hpp"

namespace tutti::kernels {

/// Runs all channels of a call on the calling thread, one after another.
void run_on_host(const Launch& launch, DataType type, Protocol protocol);

/// A kernel whose one parameter is a Launch, with a block for each channel. Only builds with a GPU backend have it.
const void* gpu_kernel(DataType type, Protocol protocol);

}  // namespace tutti::kernels
