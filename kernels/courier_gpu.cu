#include "kernels/courier.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <std::uint32_t Capacity>
__global__ void __launch_bounds__(max_block_threads, 1)
    run_exchange(const Exchange<Capacity> exchange, std::uint64_t* finished) {
  __shared__ Delivery deliveries[Capacity];
  Courier<Capacity>(exchange, {blockIdx.x, gridDim.x}, deliveries).run();
  finish_block(finished);
}

__global__ void __launch_bounds__(max_block_threads, 1)
    run_brief_exchange(const Exchange<few_parcels> exchange, std::uint64_t* finished) {
  Courier<few_parcels>(exchange, {blockIdx.x, gridDim.x}, nullptr).run_brief();
  finish_block(finished);
}

}  // namespace

const void* gpu_exchange_kernel(std::uint32_t count) {
  // Clang 15 leaves a kernel undefined if its parameter's type is incomplete where its address is taken.
  static_assert(sizeof(Exchange<few_parcels>) < sizeof(Exchange<max_parcels>));
  void (*few)(Exchange<few_parcels>, std::uint64_t*) = run_exchange<few_parcels>;
  void (*many)(Exchange<max_parcels>, std::uint64_t*) = run_exchange<max_parcels>;
  return count <= few_parcels ? reinterpret_cast<const void*>(few) : reinterpret_cast<const void*>(many);
}

const void* gpu_brief_exchange_kernel() {
  return reinterpret_cast<const void*>(run_brief_exchange);
}

}  // namespace tutti::kernels
