#pragma once

#include <cstddef>

#include "runtime/backend.hpp"

// The GPU's runtime library, under CUDA's names on either platform.
#ifdef TUTTI_HAS_HIP
#include "runtime/hip_as_cuda.hpp"
#else
#include <cuda_runtime_api.h>
#endif

namespace tutti {

#ifdef TUTTI_HAS_HIP
inline constexpr BackendKind gpu_backend_kind = BackendKind::hip;
inline constexpr unsigned gpu_warp_width = 64;
#else
inline constexpr BackendKind gpu_backend_kind = BackendKind::cuda;
inline constexpr unsigned gpu_warp_width = 32;
#endif

/// Device memory in which a running kernel sees what other devices write. cudaFree() frees it.
inline cudaError_t allocate_peer_memory(void** memory, std::size_t bytes) {
#if !defined(TUTTI_HAS_HIP)
  return cudaMalloc(memory, bytes);
#elif defined(hipDeviceMallocUncached)
  return hipExtMallocWithFlags(memory, bytes, hipDeviceMallocUncached);
#else
  return hipExtMallocWithFlags(memory, bytes, hipDeviceMallocFinegrained);
#endif
}

inline cudaError_t get_device_uuid(std::array<char, 16>& uuid, int device) {
#ifdef TUTTI_HAS_HIP
  hipUUID found{};
  const cudaError_t result = hipDeviceGetUuid(&found, device);
#else
  cudaDeviceProp properties{};
  const cudaError_t result = cudaGetDeviceProperties(&properties, device);
  const cudaUUID_t& found = properties.uuid;
#endif
  uuid = std::to_array(found.bytes);
  return result;
}

/// Launches a kernel of kernels/entry_points.hpp. With `overlap`, it may start before the one ahead of it has finished,
/// which HIP never lets it.
inline cudaError_t launch_kernel(const void* kernel, unsigned blocks, unsigned threads, const void* parameter,
                                 std::uint64_t* finished, cudaStream_t stream, [[maybe_unused]] bool overlap) {
  void* parameters[] = {const_cast<void*>(parameter), static_cast<void*>(&finished)};
#ifdef TUTTI_HAS_HIP
  return hipLaunchKernel(kernel, blocks, threads, parameters, 0, stream);
#else
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = {blocks, 1, 1},
                                  .blockDim = {threads, 1, 1},
                                  .dynamicSmemBytes = 0,
                                  .stream = stream,
                                  .attrs = &attribute,
                                  .numAttrs = overlap ? 1U : 0U};
  return cudaLaunchKernelExC(&config, kernel, parameters);
#endif
}

}  // namespace tutti
