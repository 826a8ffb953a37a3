#include "runtime/driver_calls.hpp"

#include <bit>

#include "runtime/nvlink/cuda_driver.hpp"

namespace tutti {

PlainAllocation plain_allocation_of(const void* buffer, int device) {
  static const auto examine =
      reinterpret_cast<decltype(&cuPointerGetAttributes)>(driver_function("cuPointerGetAttributes"));
  std::array attributes = {CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                           CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                           CU_POINTER_ATTRIBUTE_BUFFER_ID};
  int is_plain = 0;
  int owner = -1;
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  unsigned long long id = 0;
  std::array<void*, attributes.size()> answers = {&is_plain, &owner, static_cast<void*>(&start), &bytes, &id};
  const CUresult result =
      examine(attributes.size(), attributes.data(), answers.data(), std::bit_cast<CUdeviceptr>(buffer));
  if (result != CUDA_SUCCESS || is_plain == 0 || owner != device) return {};
  return {{start, bytes}, id + 1};
}

bool streams_can_await_counts() {
  return true;
}

// The driver compares the low words in a way that allows for their wrapping around.
void await_count(cudaStream_t stream, const std::uint64_t* count, std::uint64_t goal) {
  check_driver(
      call_driver<decltype(cuStreamWaitValue32)>("cuStreamWaitValue32", stream, std::bit_cast<CUdeviceptr>(count),
                                                 static_cast<cuuint32_t>(goal), CU_STREAM_WAIT_VALUE_GEQ),
      "ordering streams");
}

}  // namespace tutti
