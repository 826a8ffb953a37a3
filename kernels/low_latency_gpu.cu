#include "kernels/entry_points.hpp"
#include "kernels/low_latency.hpp"

namespace tutti::kernels {
namespace {

#if defined(__HIP__) || __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1201
constexpr std::uint32_t capacity = classic_line_calls;
#else
constexpr std::uint32_t capacity = max_line_calls;
#endif

template <Protocol Kind, std::uint32_t Capacity>
__global__ void __launch_bounds__(max_block_threads, 1)
    run_lines(const LineCalls<Capacity> calls, std::uint64_t* finished) {
  __shared__ Vector cache[Capacity == 1 ? cached_line_vectors : 1];
  LowLatency<Kind, Capacity>(calls, {blockIdx.x, gridDim.x}).run(cache);
  finish_block(finished);
}

template <Protocol Kind, std::uint32_t Capacity>
const void* line_kernel() {
  // Clang 15 leaves a kernel undefined if its parameter's type is incomplete where its address is taken.
  static_assert(sizeof(LineCalls<Capacity>) > sizeof(LineCall));
  void (*kernel)(LineCalls<Capacity>, std::uint64_t*) = run_lines<Kind, Capacity>;
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace

const void* gpu_line_kernel(Protocol protocol, std::uint32_t count) {
  if (protocol == Protocol::ll128) return line_kernel<Protocol::ll128, 1>();
  if (count == 1) return line_kernel<Protocol::ll, 1>();
  return count <= few_line_calls ? line_kernel<Protocol::ll, few_line_calls>() : line_kernel<Protocol::ll, capacity>();
}

std::uint32_t gpu_line_capacity() {
  return capacity;
}

}  // namespace tutti::kernels
