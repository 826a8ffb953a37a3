#include <algorithm>
#include <bit>

#include "kernels/entry_points.hpp"
#include "models/names.hpp"
#include "runtime/backend.hpp"
#include "runtime/cuda_support.hpp"
#include "runtime/stream_order.hpp"

namespace tutti {
namespace {

constexpr std::uint32_t warp = 32;

class CudaInbox final : public OwnedInbox {
 public:
  CudaInbox(int device, Bytes bytes) : device_(device) {
    void* pointer = nullptr;
    check_cuda(cudaMalloc(&pointer, bytes), "allocating the communicator's GPU memory");
    memory_.reset(pointer);
    check_cuda(cudaHostAlloc(&pointer, sizeof(kernels::Status), cudaHostAllocMapped | cudaHostAllocPortable),
               "allocating the communicator's status");
    status_.reset(new (pointer) kernels::Status{});
  }

  [[nodiscard]] std::byte* address() const override { return static_cast<std::byte*>(memory_.get()); }
  [[nodiscard]] kernels::Status* status() const override { return status_.get(); }
  [[nodiscard]] int device() const override { return device_; }
  [[nodiscard]] InboxHandle handle() const override {
    const DeviceScope scope(device_);
    cudaIpcMemHandle_t handle{};
    check_cuda(cudaIpcGetMemHandle(&handle, memory_.get()), "sharing GPU memory");
    return std::bit_cast<InboxHandle>(handle);
  }

 private:
  int device_;
  CudaHandle<void*, cudaFree> memory_;
  CudaHandle<kernels::Status*, cudaFreeHost> status_;
};

class MappedInbox final : public Inbox {
 public:
  MappedInbox(int device, const InboxHandle& handle) : device_(device) {
    check_cuda(
        cudaIpcOpenMemHandle(&address_, std::bit_cast<cudaIpcMemHandle_t>(handle), cudaIpcMemLazyEnablePeerAccess),
        "mapping another process's GPU memory");
  }
  ~MappedInbox() override {
    const DeviceScope scope(device_);
    cudaIpcCloseMemHandle(address_);
  }

  [[nodiscard]] std::byte* address() const override { return static_cast<std::byte*>(address_); }

 private:
  int device_;
  void* address_ = nullptr;
};

class CudaBackend final : public Backend {
 public:
  /// `device` must be current.
  explicit CudaBackend(int device) : device_(device) {
    // CUDA loads a kernel at its first use and may wait for the device to do so, while a peer's kernel waits for us.
    for (const DataType type : every<DataType>()) {
      for (const Protocol protocol : every<Protocol>()) {
        cudaFuncAttributes attributes{};
        check_cuda(cudaFuncGetAttributes(&attributes, kernels::gpu_kernel(type, protocol)), "loading the kernels");
        can_overlap_ = attributes.ptxVersion >= 90;
      }
    }
  }

  [[nodiscard]] DeviceInfo info() const override {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, device_), "examining the GPU");
    return {BackendKind::cuda, std::bit_cast<std::array<char, 16>>(properties.uuid), properties.multiProcessorCount,
            static_cast<Bytes>(properties.l2CacheSize)};
  }

  std::shared_ptr<OwnedInbox> make_inbox(Bytes bytes) override {
    const DeviceScope scope(device_);
    auto inbox = std::make_shared<CudaInbox>(device_, bytes);
    check_cuda(cudaMemsetAsync(inbox->address(), 0, bytes, setup_.get()), "clearing GPU memory");
    check_cuda(cudaStreamSynchronize(setup_.get()), "clearing GPU memory");
    return inbox;
  }

  void allow_access(const OwnedInbox& inbox) override {
    if (inbox.device() == device_) return;
    const DeviceScope scope(device_);
    const cudaError_t result = cudaDeviceEnablePeerAccess(inbox.device(), 0);
    if (result != cudaErrorPeerAccessAlreadyEnabled) check_cuda(result, "enabling access between two GPUs");
  }

  std::shared_ptr<Inbox> map_inbox(const InboxHandle& handle, Bytes /*bytes*/) override {
    const DeviceScope scope(device_);
    return std::make_shared<MappedInbox>(device_, handle);
  }

  void copy(void* to, const void* from, Bytes bytes) override {
    const DeviceScope scope(device_);
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, setup_.get()), "copying GPU memory");
    check_cuda(cudaStreamSynchronize(setup_.get()), "copying GPU memory");
  }

  [[nodiscard]] bool launch_blocks() const override { return false; }

  void launch(const kernels::Launch& launch, DataType type, Protocol protocol, std::uint32_t vectors,
              cudaStream_t stream) override {
    const DeviceScope scope(device_);
    const std::uint32_t movers = (std::min(vectors, kernels::max_moving_threads) + warp - 1) / warp * warp;
    cudaLaunchAttribute overlap{};  // The kernel itself waits for the one before it, which hides part of the launch.
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{.gridDim = {launch.slicing.channels, 1, 1},
                                    .blockDim = {movers + kernels::helper_threads, 1, 1},
                                    .dynamicSmemBytes = 0,
                                    .stream = stream,
                                    .attrs = &overlap,
                                    .numAttrs = can_overlap_ ? 1U : 0U};
    void* parameter = const_cast<kernels::Launch*>(&launch);
    order_.before_launch(stream);
    check_cuda(cudaLaunchKernelExC(&config, kernels::gpu_kernel(type, protocol), &parameter), "launching a kernel");
    order_.after_launch(stream);
  }

  void drain() override { order_.wait_for_all(); }

 private:
  int device_;
  bool can_overlap_ = false;
  CudaStream setup_ = make_cuda_stream();
  StreamOrder order_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(int device) {
  int devices = 0;
  check_cuda(cudaGetDeviceCount(&devices), "looking for a GPU");
  if (device < 0 || device >= devices) {
    throw RuntimeError(ncclInvalidArgument, "there is no GPU {}; this machine shows {}", device, devices);
  }
  const DeviceScope scope(device);
  return std::make_unique<CudaBackend>(device);
}

int current_cuda_device() {
  int device = -1;
  const cudaError_t result = cudaGetDevice(&device);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (result == cudaErrorNoDevice || result == cudaErrorStubLibrary || driver == 0) return -1;
  check_cuda(result, "looking for a GPU");  // A GPU that is there but broken is no reason to use the host.
  return device;
}

}  // namespace tutti
