#include "validation/periodicity.hpp"

namespace tutti {
namespace {

__global__ void compare_periods(const std::byte* data, std::size_t bytes, std::size_t period, std::byte* differs) {
  bool found = false;
#pragma unroll 8
  for (std::size_t at = period + blockIdx.x * blockDim.x + threadIdx.x; at < bytes; at += gridDim.x * blockDim.x) {
    found |= data[at] != data[at - period];
  }
  if (found) *differs = std::byte{1};
}

}  // namespace

cudaError_t find_break_in_period(const std::byte* data, std::size_t bytes, std::size_t period, std::byte* differs,
                                 cudaStream_t stream) {
  void* arguments[] = {&data, &bytes, &period, &differs};
  return cudaLaunchKernel(compare_periods, 512, 512, arguments, 0, stream);
}

}  // namespace tutti
