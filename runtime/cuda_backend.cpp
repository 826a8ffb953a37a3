#include <algorithm>
#include <bit>

#include "kernels/entry_points.hpp"
#include "runtime/backend.hpp"
#include "runtime/cuda_support.hpp"
#include "runtime/driver_calls.hpp"
#include "runtime/nvlink/gpu_nvlink.hpp"
#include "runtime/shared_memory.hpp"
#include "runtime/stream_order.hpp"

namespace tutti {
namespace {

/// `Release` is given `token` at the end.
template <auto Release>
class GpuMemory final : public Memory {
 public:
  GpuMemory(int device, void* address, void* token) : device_(device), address_(address), token_(token) {}
  ~GpuMemory() override {
    const OutsideCapture scope(device_);
    Release(token_);
  }

  [[nodiscard]] std::byte* address() const override { return static_cast<std::byte*>(address_); }

 private:
  int device_;
  void* address_;
  void* token_;
};

InboxHandle handle_of(int device, void* allocation) {
  const OutsideCapture scope(device);
  cudaIpcMemHandle_t handle{};
  check_cuda(cudaIpcGetMemHandle(&handle, allocation), "sharing GPU memory");
  return {std::bit_cast<decltype(InboxHandle::bytes)>(handle)};
}

/// Whole warps, enough for a vector each.
std::uint32_t threads_for(std::uint64_t vectors, std::uint32_t most = kernels::max_block_threads) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>((vectors + gpu_warp_width - 1) / gpu_warp_width * gpu_warp_width, most));
}

std::uint32_t threads_with_a_clerk(std::uint64_t vectors) {
  return threads_for(vectors, kernels::max_block_threads - gpu_warp_width) + gpu_warp_width;
}

std::unique_ptr<Memory> pin(int device, void* address, Bytes bytes) {
  const OutsideCapture scope(device);
  check_cuda(cudaHostRegister(address, bytes, cudaHostRegisterMapped | cudaHostRegisterPortable),
             "pinning host memory");
  void* on_device = nullptr;
  const cudaError_t result = cudaHostGetDevicePointer(&on_device, address, 0);
  auto memory = std::make_unique<GpuMemory<cudaHostUnregister>>(device, on_device, address);
  check_cuda(result, "mapping host memory");
  return memory;
}

class CudaInbox final : public Inbox {
 public:
  CudaInbox(int device, std::unique_ptr<Memory> memory)
      : device_(device), memory_(std::move(memory)), pinned_(pin(device, page_->address(), page_bytes)) {}

  [[nodiscard]] std::byte* address() const override { return memory_->address(); }
  [[nodiscard]] kernels::Status* status() const override {
    return reinterpret_cast<kernels::Status*>(page_->address());
  }
  [[nodiscard]] kernels::Status* status_for_kernels() const override {
    return reinterpret_cast<kernels::Status*>(pinned_->address());
  }
  [[nodiscard]] int device() const override { return device_; }
  [[nodiscard]] const FabricMemory* fabric() const { return dynamic_cast<const FabricMemory*>(memory_.get()); }
  [[nodiscard]] InboxHandle handle() const override {
    return fabric() != nullptr ? fabric()->handle() : handle_of(device_, address());
  }

 private:
  int device_;
  std::unique_ptr<Memory> memory_;
  // Not the driver's, since it is read after a program has reset the device or begun to exit. Not private, since a fork
  // could then part the host's copy from the GPU's.
  std::unique_ptr<Memory> page_ = SharedFile(page_bytes).map(0, page_bytes);
  std::unique_ptr<Memory> pinned_;
};

class CudaBackend final : public Backend {
 public:
  /// `device` must be current.
  explicit CudaBackend(int device) : device_(device) {
    // CUDA loads a kernel at its first use and may wait for the device to do so, while a peer's kernel waits for us.
    using namespace kernels;
    for (const void* kernel :
         {gpu_channel_kernel(), gpu_line_kernel(Protocol::ll), gpu_line_kernel(Protocol::ll128), gpu_lone_hop_kernel(),
          gpu_hop_group_kernel(1), gpu_hop_group_kernel(gpu_hop_group_capacity()), gpu_exchange_kernel(few_parcels),
          gpu_exchange_kernel(max_parcels), gpu_brief_exchange_kernel(), gpu_token_kernel()}) {
      can_overlap_ = load_kernel(kernel);
    }
  }

  [[nodiscard]] DeviceInfo info() const override {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, device_), "examining the GPU");
    DeviceInfo info{gpu_backend_kind, {}, properties.multiProcessorCount, static_cast<Bytes>(properties.l2CacheSize)};
    check_cuda(get_device_uuid(info.uuid, device_), "examining the GPU");
    check_cuda(cudaDeviceGetPCIBusId(info.bus_id.data(), static_cast<int>(info.bus_id.size()), device_),
               "examining the GPU");
    std::string_view(properties.name).copy(info.product.data(), info.product.size() - 1);
    info.clique = clique_of(device_, info.bus_id.data());
    return info;
  }

  std::shared_ptr<Inbox> make_inbox(Bytes bytes, bool across_hosts) override {
    const OutsideCapture scope(device_);
    std::unique_ptr<Memory> memory = across_hosts ? allocate_fabric_memory(device_, bytes) : nullptr;
    if (!memory) {
      void* address = nullptr;
      check_cuda(allocate_peer_memory(&address, bytes), "allocating the communicator's GPU memory");
      memory = std::make_unique<GpuMemory<cudaFree>>(device_, address, address);
    }
    auto inbox = std::make_shared<CudaInbox>(device_, std::move(memory));
    check_cuda(cudaMemsetAsync(inbox->address(), 0, bytes, setup_.get()), "clearing GPU memory");
    check_cuda(cudaStreamSynchronize(setup_.get()), "clearing GPU memory");
    return inbox;
  }

  std::unique_ptr<Memory> allocate(Bytes bytes) override {
    const OutsideCapture scope(device_);
    void* address = nullptr;
    check_cuda(cudaMalloc(&address, bytes), "allocating GPU memory");
    return std::make_unique<GpuMemory<cudaFree>>(device_, address, address);
  }

  void allow_access(const Inbox& inbox) override {
    if (inbox.device() == device_) return;
    const DeviceScope scope(device_);
    if (const FabricMemory* fabric = dynamic_cast<const CudaInbox&>(inbox).fabric()) {
      return fabric->allow_access(device_);
    }
    const cudaError_t result = cudaDeviceEnablePeerAccess(inbox.device(), 0);
    cudaGetLastError();  // With HIP, the caller's own runtime would report it later.
    if (result != cudaErrorPeerAccessAlreadyEnabled) check_cuda(result, "enabling access between two GPUs");
  }

  std::unique_ptr<Memory> map_inbox(const InboxHandle& handle, Bytes bytes) override {
    const OutsideCapture scope(device_);
    if (handle.across_hosts) return map_fabric_memory(device_, handle, bytes);
    void* address = nullptr;
    check_cuda(
        cudaIpcOpenMemHandle(&address, std::bit_cast<cudaIpcMemHandle_t>(handle.bytes), cudaIpcMemLazyEnablePeerAccess),
        "mapping another process's GPU memory");
    return std::make_unique<GpuMemory<cudaIpcCloseMemHandle>>(device_, address, address);
  }

  std::unique_ptr<Memory> map_host(std::byte* address, Bytes bytes) override { return pin(device_, address, bytes); }

  [[nodiscard]] bool peers_can_reach(const void* buffer) const override { return identity_of(buffer) != 0; }
  [[nodiscard]] std::uint64_t identity_of(const void* buffer) const override {
    return plain_allocation_of(buffer, device_).identity;
  }

  [[nodiscard]] std::optional<SharedBuffer> share(const void* buffer, Bytes bytes) const override {
    const std::span<std::byte> allocation = plain_allocation_of(buffer, device_).memory;
    return SharedBuffer::within(allocation.data(), allocation.size(), buffer, bytes,
                                [&] { return handle_of(device_, allocation.data()); });
  }

  std::unique_ptr<MulticastMember> make_multicast(const MulticastShape& shape) override {
    return make_gpu_multicast(device_, shape, setup_.get(), std::bind_front(&CudaBackend::enqueue, this));
  }

  void copy(void* to, const void* from, Bytes bytes) override {
    const OutsideCapture scope(device_);
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, setup_.get()), "copying GPU memory");
    check_cuda(cudaStreamSynchronize(setup_.get()), "copying GPU memory");
  }

  [[nodiscard]] bool launch_blocks() const override { return false; }

  [[nodiscard]] Limits limits() const override { return {gpu_warp_width, kernels::gpu_hop_group_capacity(), true}; }

  void launch(const kernels::Launch& launch, std::uint64_t vectors, cudaStream_t stream) override {
    enqueue(kernels::gpu_channel_kernel(), launch.slicing.channels, threads_for(vectors) + kernels::helper_threads,
            &launch, stream);
  }

  void launch(const kernels::LineLaunch& launch, Protocol protocol, std::uint32_t blocks, std::uint64_t vectors,
              cudaStream_t stream) override {
    enqueue(kernels::gpu_line_kernel(protocol), blocks, threads_with_a_clerk(vectors), &launch, stream);
  }

  void launch(const kernels::HopGroup<kernels::max_hop_calls>& group, std::uint32_t blocks, std::uint64_t vectors,
              cudaStream_t stream) override {
    enqueue(kernels::gpu_hop_group_kernel(group.count), blocks, threads_with_a_clerk(vectors), &group, stream);
  }

  void launch(const kernels::LoneHop& hop, std::uint32_t blocks, cudaStream_t stream) override {
    enqueue(kernels::gpu_lone_hop_kernel(), blocks, hop.site.ranks * hop.row_threads, &hop, stream);
  }

  void launch(const kernels::Exchange<kernels::max_parcels>& exchange, std::uint32_t blocks,
              cudaStream_t stream) override {
    bool is_brief = exchange.count <= kernels::few_parcels;
    std::uint32_t parts = 0;
    Bytes longest = 0;
    for (const kernels::Parcel& parcel : std::span(exchange.parcels, exchange.count)) {
      is_brief = is_brief && parcel.in_lines && parcel.first_block == parts;
      parts += parcel.parts;
      longest = std::max(longest, parcel.part_bytes());
    }
    if (is_brief && parts == blocks) {
      enqueue(kernels::gpu_brief_exchange_kernel(), blocks, threads_for(longest / sizeof(kernels::Vector)), &exchange,
              stream);
    } else {
      enqueue(kernels::gpu_exchange_kernel(exchange.count), blocks, kernels::max_block_threads, &exchange, stream);
    }
  }

  void launch(const kernels::TokenLaunch& launch, std::uint32_t blocks, cudaStream_t stream) override {
    enqueue(kernels::gpu_token_kernel(), blocks, kernels::max_block_threads, &launch, stream);
  }

  [[nodiscard]] bool is_capturing() const override { return order_.is_capturing(); }

  [[nodiscard]] cudaStream_t own_stream() const override { return setup_.get(); }

  void drain() override {
    const OutsideCapture scope(device_);
    order_.wait_for_all();
  }

 private:
  // The kernel itself waits for the one before it, which hides part of the launch.
  void enqueue(const void* kernel, std::uint32_t blocks, std::uint32_t threads, const void* parameter,
               cudaStream_t stream) {
    const DeviceScope scope(device_);
    std::uint64_t* finished = order_.before_launch(stream);
    check_cuda(launch_kernel(kernel, blocks, threads, parameter, finished, stream, can_overlap_), "launching a kernel");
    order_.after_launch(stream, finished == nullptr ? 0 : blocks);
  }

  int device_;
  bool can_overlap_ = false;
  CudaStream setup_ = make_cuda_stream();
  StreamOrder order_{setup_.get(), allocate(sizeof(std::uint64_t))};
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
