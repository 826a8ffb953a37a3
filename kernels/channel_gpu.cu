#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

__global__ void __launch_bounds__(max_block_threads + helper_threads, 1)
    run_channels(const Launch launch, std::uint64_t* finished) {
  __shared__ Workspace workspace;
  run_channel(launch, blockIdx.x, workspace);
  finish_block(finished);
}

}  // namespace

const void* gpu_channel_kernel() {
  return reinterpret_cast<const void*>(run_channels);
}

}  // namespace tutti::kernels
