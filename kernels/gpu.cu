#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <class Wire>
__global__ void __launch_bounds__(max_moving_threads + helper_threads, 1) run_channels(const Launch launch) {
  __shared__ Workspace workspace;
  run_channel<Wire>(launch, blockIdx.x, workspace);
}

template <class T>
const void* kernel_for(Protocol protocol) {
  void (*kernel)(Launch) = run_channels<Simple<T>>;
  if (protocol == Protocol::ll) kernel = run_channels<LowLatency<T>>;
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace

const void* gpu_kernel(DataType type, Protocol protocol) {
  return with_element(type, [&](auto element) { return kernel_for<decltype(element)>(protocol); });
}

}  // namespace tutti::kernels
