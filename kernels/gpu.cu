#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <class Wire>
__global__ void __launch_bounds__(max_moving_threads + helper_threads, 1) run_channels(const Launch launch) {
  __shared__ Workspace workspace;
  run_channel<Wire>(launch, blockIdx.x, workspace);
}

struct KernelOf {
  template <class Wire>
  const void* operator()(Wire /*wire*/) const {
    void (*kernel)(Launch) = run_channels<Wire>;
    return reinterpret_cast<const void*>(kernel);
  }
};

}  // namespace

const void* gpu_kernel(DataType type, Protocol protocol) {
  return with_element(type, [&](auto element) { return with_wire<decltype(element)>(protocol, KernelOf{}); });
}

}  // namespace tutti::kernels
