#include "kernels/courier.hpp"
#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <class Wire>
__global__ void __launch_bounds__(max_moving_threads + helper_threads, 1) run_channels(const Launch launch) {
  __shared__ Workspace workspace;
  run_channel<Wire>(launch, blockIdx.x, workspace);
}

template <std::uint32_t Capacity>
__global__ void __launch_bounds__(max_moving_threads, 1) run_exchange(const Exchange<Capacity> exchange) {
  __shared__ Delivery deliveries[Capacity];
  run_courier(exchange, {blockIdx.x, gridDim.x}, deliveries);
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

const void* gpu_exchange_kernel(std::uint32_t capacity) {
  // Clang 15 leaves a kernel undefined if its parameter's type is incomplete where its address is taken.
  static_assert(sizeof(Exchange<few_parcels>) < sizeof(Exchange<max_parcels>));
  void (*few)(Exchange<few_parcels>) = run_exchange<few_parcels>;
  void (*many)(Exchange<max_parcels>) = run_exchange<max_parcels>;
  return capacity == few_parcels ? reinterpret_cast<const void*>(few) : reinterpret_cast<const void*>(many);
}

}  // namespace tutti::kernels
