#include "kernels/entry_points.hpp"
#include "kernels/hop_group.hpp"

namespace tutti::kernels {
namespace {

#if defined(__HIP__) || __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1201
constexpr std::uint32_t capacity = classic_hop_calls;
#else
constexpr std::uint32_t capacity = max_hop_calls;
#endif
static_assert(sizeof(HopGroup<classic_hop_calls>) + sizeof(std::uint64_t*) <= 4096);

template <std::uint32_t Capacity>
__global__ void __launch_bounds__(max_block_threads, 1)
    run_hops(const HopGroup<Capacity> group, std::uint64_t* finished) {
  __shared__ Mailboxes rings[max_peers];
  HopRunner<Capacity>(group, {blockIdx.x, gridDim.x}, rings).run();
  finish_block(finished);
}

}  // namespace

const void* gpu_hop_group_kernel(std::uint32_t count) {
  // Clang 15 leaves a kernel undefined if its parameter's type is incomplete where its address is taken.
  static_assert(sizeof(HopGroup<few_hop_calls>) < sizeof(HopGroup<capacity>));
  void (*few)(HopGroup<few_hop_calls>, std::uint64_t*) = run_hops<few_hop_calls>;
  void (*many)(HopGroup<capacity>, std::uint64_t*) = run_hops<capacity>;
  return count <= few_hop_calls ? reinterpret_cast<const void*>(few) : reinterpret_cast<const void*>(many);
}

std::uint32_t gpu_hop_group_capacity() {
  return capacity;
}

}  // namespace tutti::kernels
