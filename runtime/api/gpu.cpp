#include "runtime/api/gpu.hpp"

#include <algorithm>

#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/host_allocations.hpp"

#ifdef TUTTI_HAS_GPU
#include "runtime/cuda_support.hpp"
#endif

namespace tutti {

int choose_device() {
  constexpr std::array<std::string_view, 3> backends = {"host", "cuda", "hip"};
  const auto name = environment_text("TUTTI_BACKEND");
  if (!name) return current_cuda_device();
  return find_name("TUTTI_BACKEND", *name, backends) == 0 ? -1 : std::max(0, current_cuda_device());
}

#ifdef TUTTI_HAS_GPU

void move_thread_to(int device) {
  if (device >= 0) static_cast<void>(cudaSetDevice(device));  // The backend explains a device that is not there.
}

void join_streams(int device, std::span<const cudaStream_t> streams) {
  if (device < 0 || streams.size() < 2) return;
  const DeviceScope scope(device);
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  const CudaHandle<cudaEvent_t, cudaEventDestroy> owner(event);
  const auto follow = [&](cudaStream_t earlier, cudaStream_t later) {
    check_cuda(cudaEventRecord(event, earlier), "joining a group's streams");
    check_cuda(cudaStreamWaitEvent(later, event, 0), "joining a group's streams");
  };
  for (cudaStream_t stream : streams.subspan(1)) follow(stream, streams.front());
  for (cudaStream_t stream : streams.subspan(1)) follow(streams.front(), stream);
}

std::shared_ptr<void> allocate(int device, Bytes bytes) {
  if (device < 0) return allocate_on_host(bytes);
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes), "allocating GPU memory");
  return CudaHandle<void*, cudaFree>(memory);
}

#else

void move_thread_to(int /*device*/) {}
void join_streams(int /*device*/, std::span<const cudaStream_t> /*streams*/) {}

std::shared_ptr<void> allocate(int device, Bytes bytes) {
  if (device >= 0) throw RuntimeError(ncclInvalidUsage, "TUTTI_BACKEND names a GPU, but this build has no GPU backend");
  return allocate_on_host(bytes);
}

#endif

}  // namespace tutti
