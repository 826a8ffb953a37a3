#ifndef __HIP__  // No AMD GPU has a switch that reduces.

#include "kernels/multicast_channel.hpp"

namespace tutti::kernels {
namespace {

template <class T>
__global__ void __launch_bounds__(max_block_threads, 1)
    run_multicast(const __grid_constant__ MulticastLaunch launch, std::uint64_t* finished) {
  MulticastChannel<T>(launch, blockIdx.x).run();
  finish_block(finished);
}

struct KernelOf {
  template <class T>
  const void* operator()(T /*element*/) const {
    // The switch only copies single bytes, so one kernel serves all their types.
    void (*kernel)(MulticastLaunch, std::uint64_t*) =
        run_multicast<std::conditional_t<sizeof(T) == 1, std::uint8_t, T>>;
    return reinterpret_cast<const void*>(kernel);
  }
};

}  // namespace

const void* gpu_multicast_kernel(DataType type) {
  return with_element(type, KernelOf{});
}

}  // namespace tutti::kernels

#endif
