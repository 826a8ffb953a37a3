#include "validation/checkup/machine.hpp"

#ifdef TUTTI_HAS_GPU
#include "runtime/cuda_support.hpp"
#endif
#ifdef TUTTI_HAS_HIP
#define cudaRuntimeGetVersion hipRuntimeGetVersion
#endif

namespace tutti::checkup {

#ifdef TUTTI_HAS_GPU

namespace {

std::string release_of(int version) {
  if (gpu_backend_kind == BackendKind::hip) {
    return fmt::format("HIP {}.{}", version / 10'000'000, version / 100'000 % 100);
  }
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

GpuInventory::Device examine_gpu(int index) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index), "examining a GPU");
  std::array<char, 32> bus_id{};
  check_cuda(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), index), "examining a GPU");
  return {properties.name, bus_id.data(), properties.totalGlobalMem};
}

bool reaches(int from, int to) {
  int can = 0;
  check_cuda(cudaDeviceCanAccessPeer(&can, from, to), "asking for peer access");
  return can != 0;
}

}  // namespace

GpuInventory find_gpus() {
  int driver = 0;
  int runtime = 0;
  cudaDriverGetVersion(&driver);
  cudaRuntimeGetVersion(&runtime);
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (driver == 0 || result == cudaErrorStubLibrary) return {.failure = "no GPU driver answers"};

  GpuInventory found{.versions = fmt::format("driver for {}, runtime of {}", release_of(driver), release_of(runtime))};
  try {
    check_cuda(result, "looking for GPUs");
    for (int index = 0; index < count; ++index) {
      found.devices.push_back(examine_gpu(index));
      for (int peer = 0; peer < index; ++peer) {
        if (!reaches(index, peer) || !reaches(peer, index)) found.without_peer_access.emplace_back(peer, index);
      }
    }
  } catch (const RuntimeError& error) {
    found.failure = error.what();
    found.is_broken = result != cudaErrorNoDevice;
  }
  return found;
}

#else

GpuInventory find_gpus() {
  return {.failure = "this build has no GPU backend"};
}

#endif

}  // namespace tutti::checkup
