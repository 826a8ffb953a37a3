#include "kernels/entry_points.hpp"
#include "kernels/low_latency.hpp"

namespace tutti::kernels {
namespace {

template <Protocol Kind>
__global__ void __launch_bounds__(max_block_threads, 1) run_lines(const LineLaunch launch, std::uint64_t* finished) {
  __shared__ Vector cache[cached_line_vectors];
  LowLatency<Kind>(launch, {blockIdx.x, gridDim.x}).run(cache);
  finish_block(finished);
}

}  // namespace

const void* gpu_line_kernel(Protocol protocol) {
  void (*kernel)(LineLaunch, std::uint64_t*) = run_lines<Protocol::ll>;
  if (protocol == Protocol::ll128) kernel = run_lines<Protocol::ll128>;
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace tutti::kernels
