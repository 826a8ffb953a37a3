#pragma once

#include <memory>
#include <type_traits>

#include "runtime/error.hpp"
#include "runtime/gpu_api.hpp"

namespace tutti {

inline void check_cuda(cudaError_t result, const char* doing) {
  if (result != cudaSuccess) throw RuntimeError(ncclUnhandledCudaError, "{}: {}", doing, cudaGetErrorString(result));
}

/// Returns whether it was compiled for sm_90 or later, which overlap and multicast need.
inline bool load_kernel(const void* kernel) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "loading the kernels");
  return attributes.ptxVersion >= 90;
}

template <auto Destroy>
struct CudaDeleter {
  template <class Pointee>
  void operator()(Pointee* handle) const {
    Destroy(handle);
  }
};

/// Owns a CUDA handle, such as CudaHandle<cudaStream_t, cudaStreamDestroy>.
template <class Handle, auto Destroy>
using CudaHandle = std::unique_ptr<std::remove_pointer_t<Handle>, CudaDeleter<Destroy>>;

using CudaStream = CudaHandle<cudaStream_t, cudaStreamDestroy>;

/// One that does not wait for the default stream, where another rank's kernel may be waiting for this rank.
inline CudaStream make_cuda_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return CudaStream(stream);
}

/// Makes a device current, and gives the caller's back afterwards. It cannot fail: the next CUDA call will.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_(device) {
    if (cudaGetDevice(&previous_) != cudaSuccess || previous_ != device) cudaSetDevice(device);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }

 private:
  int device_;
  int previous_ = 0;
};

/// Lets this thread allocate and wait while a graph is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// The same, on a device.
class OutsideCapture {
 public:
  explicit OutsideCapture(int device) : device_(device) {}

 private:
  DeviceScope device_;
  RelaxedCapture capture_;
};

}  // namespace tutti
