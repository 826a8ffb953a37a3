#include "kernels/entry_points.hpp"
#include "kernels/tokens/steps.hpp"

namespace tutti::kernels {
namespace {

__global__ void __launch_bounds__(max_block_threads, 1) run_tokens(const TokenLaunch launch, std::uint64_t* finished) {
  __shared__ TokenWorkspace space;
  run_token_step(launch, {blockIdx.x, gridDim.x}, space);
  finish_block(finished);
}

}  // namespace

const void* gpu_token_kernel() {
  return reinterpret_cast<const void*>(run_tokens);
}

}  // namespace tutti::kernels
