#pragma once

#include <atomic>

#include "runtime/include/nccl.h"

// HIP under the CUDA 12 names that the runtime uses. Include it through gpu_api.hpp.

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
// Makes hipStream_t the opaque pointer that the rest of the library, which is compiled only once, passes around.
#define ihipStream_t CUstream_st
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#define cudaDeviceCanAccessPeer hipDeviceCanAccessPeer
#define cudaDeviceEnablePeerAccess hipDeviceEnablePeerAccess
#define cudaDeviceGetPCIBusId hipDeviceGetPCIBusId
#define cudaDriverGetVersion hipDriverGetVersion
#define cudaError_t hipError_t
#define cudaErrorNoDevice hipErrorNoDevice
#define cudaErrorNotReady hipErrorNotReady
#define cudaErrorPeerAccessAlreadyEnabled hipErrorPeerAccessAlreadyEnabled
#define cudaEvent_t hipEvent_t
#define cudaEventCreateWithFlags hipEventCreateWithFlags
#define cudaEventDestroy hipEventDestroy
#define cudaEventDisableTiming hipEventDisableTiming
#define cudaEventRecord hipEventRecord
#define cudaEventSynchronize hipEventSynchronize
#define cudaFree hipFree
#define cudaFuncAttributes hipFuncAttributes
#define cudaFuncGetAttributes hipFuncGetAttributes
#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaGraph_t hipGraph_t
#define cudaGraphAddDependencies hipGraphAddDependencies
#define cudaGraphAddEventRecordNode hipGraphAddEventRecordNode
#define cudaGraphDestroy hipGraphDestroy
#define cudaGraphExec_t hipGraphExec_t
#define cudaGraphExecDestroy hipGraphExecDestroy
#define cudaGraphLaunch hipGraphLaunch
#define cudaGraphNode_t hipGraphNode_t
#define cudaGraphRemoveDependencies hipGraphRemoveDependencies
#define cudaHostGetDevicePointer hipHostGetDevicePointer
#define cudaHostRegister hipHostRegister
#define cudaHostRegisterMapped hipHostRegisterMapped
#define cudaHostRegisterPortable hipHostRegisterPortable
#define cudaHostUnregister hipHostUnregister
#define cudaIpcCloseMemHandle hipIpcCloseMemHandle
#define cudaIpcGetMemHandle hipIpcGetMemHandle
#define cudaIpcMemHandle_t hipIpcMemHandle_t
#define cudaIpcMemLazyEnablePeerAccess hipIpcMemLazyEnablePeerAccess
#define cudaIpcOpenMemHandle hipIpcOpenMemHandle
#define cudaMalloc hipMalloc
#define cudaMemcpyAsync hipMemcpyAsync
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemsetAsync hipMemsetAsync
#define cudaSetDevice hipSetDevice
#define cudaStreamAddCaptureDependencies hipStreamAddCaptureDependencies
#define cudaStreamBeginCapture hipStreamBeginCapture
#define cudaStreamCaptureMode hipStreamCaptureMode
#define cudaStreamCaptureModeRelaxed hipStreamCaptureModeRelaxed
#define cudaStreamCaptureModeThreadLocal hipStreamCaptureModeThreadLocal
#define cudaStreamCaptureStatus hipStreamCaptureStatus
#define cudaStreamCaptureStatusActive hipStreamCaptureStatusActive
#define cudaStreamCreateWithFlags hipStreamCreateWithFlags
#define cudaStreamDestroy hipStreamDestroy
#define cudaStreamEndCapture hipStreamEndCapture
#define cudaStreamNonBlocking hipStreamNonBlocking
#define cudaStreamSynchronize hipStreamSynchronize
#define cudaStreamUpdateCaptureDependencies hipStreamUpdateCaptureDependencies
#define cudaThreadExchangeStreamCaptureMode hipThreadExchangeStreamCaptureMode
#define cudaSuccess hipSuccess

#define cudaDeviceProp hipDeviceProp_t
#define cudaErrorStubLibrary hipErrorNoDevice
#define cudaFreeHost hipHostFree
#define cudaGraphInstantiate hipGraphInstantiateWithFlags
#define cudaHostAlloc hipHostMalloc
#define cudaHostAllocPortable hipHostMallocPortable
#define cudaStreamGetCaptureInfo hipStreamGetCaptureInfo_v2

#define cudaEventWaitExternal 1U
#define cudaGetDevice tutti::hip::get_device
#define cudaGraphUpload tutti::hip::upload_graph
#define cudaStreamGetId tutti::hip::get_stream_id
#define cudaStreamWaitEvent tutti::hip::wait_for_event

namespace tutti::hip {

/// Where there is no GPU, HIP calls the current one invalid, and only a count says why.
inline hipError_t get_device(int* device) {
  const hipError_t result = hipGetDevice(device);
  int count = 0;
  return result != hipSuccess && hipGetDeviceCount(&count) == hipErrorNoDevice ? hipErrorNoDevice : result;
}

/// An upload only moves work out of the first launch, which does it otherwise.
inline hipError_t upload_graph([[maybe_unused]] hipGraphExec_t graph, [[maybe_unused]] hipStream_t stream) {
#if HIP_VERSION_MAJOR >= 6
  return hipGraphUpload(graph, stream);
#else
  return hipSuccess;
#endif
}

/// Equal ids promise the same stream. A handle cannot, as it is reused, so before HIP had ids no two are equal.
inline hipError_t get_stream_id([[maybe_unused]] hipStream_t stream, unsigned long long* id) {
#if HIP_VERSION >= 70100000
  return hipStreamGetId(stream, id);
#else
  static std::atomic<unsigned long long> next;
  *id = next++;
  return hipSuccess;
#endif
}

/// Older HIP ignores or refuses the flag for an event from outside the capture, so this adds the node itself.
inline hipError_t wait_for_event(hipStream_t stream, hipEvent_t event, unsigned flags) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  unsigned long long id = 0;
  hipGraph_t graph = nullptr;
  const hipGraphNode_t* earlier = nullptr;
  std::size_t count = 0;
  if (flags == cudaEventWaitExternal) {
    const hipError_t result = hipStreamGetCaptureInfo_v2(stream, &status, &id, &graph, &earlier, &count);
    if (result != hipSuccess) return result;
  }
  if (status != hipStreamCaptureStatusActive) return hipStreamWaitEvent(stream, event, 0);

  hipGraphNode_t wait = nullptr;
  const hipError_t result = hipGraphAddEventWaitNode(&wait, graph, earlier, count, event);
  if (result != hipSuccess) return result;
  return hipStreamUpdateCaptureDependencies(stream, &wait, 1, hipStreamSetCaptureDependencies);
}

}  // namespace tutti::hip
