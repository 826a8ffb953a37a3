#include <algorithm>
#include <bit>

#include "models/names.hpp"
#include "runtime/nvlink/cuda_driver.hpp"
#include "runtime/nvlink/gpu_nvlink.hpp"

namespace tutti {
namespace {

class CudaMulticast final : public MulticastMember {
 public:
  CudaMulticast(int device, const MulticastShape& shape, cudaStream_t stream, Enqueue enqueue)
      : device_(device),
        shape_(shape),
        type_(shape.across_hosts ? CU_MEM_HANDLE_TYPE_FABRIC : CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
        stream_(stream),
        enqueue_(std::move(enqueue)),
        holdings_(device, type_) {}

  MulticastHandle create() override {
    const OutsideCapture scope(device_);
    const CUmulticastObjectProp wanted = properties(object_bytes());
    TUTTI_DRIVER(cuMulticastCreate, &object_, &wanted);
    holdings_.adopt(object_);
    if (shape_.across_hosts) return {export_to_fabric(object_), Descriptor()};
    int descriptor = -1;
    TUTTI_DRIVER(cuMemExportToShareableHandle, &descriptor, object_, type_, 0);
    return {{}, Descriptor(descriptor)};
  }

  void open(const MulticastHandle& handle) override {
    const OutsideCapture scope(device_);
    object_ =
        holdings_.import(shape_.across_hosts ? handle.fabric.bytes.data()
                                             : std::bit_cast<const void*>(std::intptr_t{handle.descriptor.get()}));
  }

  void join() override {
    const OutsideCapture scope(device_);
    // CUDA would otherwise load a kernel at its first use, and may wait for the device to do so.
    for (const DataType type : every<DataType>()) load_kernel(kernels::gpu_multicast_kernel(type));
    TUTTI_DRIVER(cuDeviceGet, &driver_device_, device_);
    TUTTI_DRIVER(cuMulticastAddDevice, object_, driver_device_);
    copy_ = holdings_.allocate(copy_bytes());  // A shared object takes only memory that could be shared too.
    own_ = holdings_.map(copy_, copy_bytes(), holdings_.granularity());
    check_cuda(cudaMemsetAsync(own_, 0, copy_bytes(), stream_), "clearing GPU memory");
    check_cuda(cudaStreamSynchronize(stream_), "clearing GPU memory");
  }

  kernels::MulticastViews bind() override {
    const OutsideCapture scope(device_);
    const Bytes bytes = copy_bytes();
    TUTTI_DRIVER(cuMulticastBindMem, object_, 0, copy_, 0, bytes, 0);
    holdings_.at_end([object = object_, device = driver_device_, bytes] {
      TUTTI_TRY_DRIVER(cuMulticastUnbind, object, device, 0, bytes);
    });
    return {own_, holdings_.map(object_, object_bytes(), granularity(CU_MULTICAST_GRANULARITY_RECOMMENDED))};
  }

  void launch(const kernels::MulticastLaunch& launch, DataType type, cudaStream_t stream) override {
    enqueue_(kernels::gpu_multicast_kernel(type), launch.call.slicing.channels, kernels::max_block_threads, &launch,
             stream);
  }

  [[nodiscard]] cudaStream_t own_stream() const override { return stream_; }

 private:
  [[nodiscard]] CUmulticastObjectProp properties(Bytes bytes) const {
    return {.numDevices = static_cast<unsigned>(shape_.ranks), .size = bytes, .handleTypes = type_, .flags = 0};
  }

  [[nodiscard]] Bytes granularity(CUmulticastGranularity_flags which) const {
    const CUmulticastObjectProp wanted = properties(shape_.bytes);
    std::size_t bytes = 0;
    TUTTI_DRIVER(cuMulticastGetGranularity, &bytes, &wanted, which);
    return bytes;
  }

  [[nodiscard]] Bytes copy_bytes() const {
    return round_up(shape_.bytes, std::max(holdings_.granularity(), granularity(CU_MULTICAST_GRANULARITY_MINIMUM)));
  }

  /// It may be far more than a copy, but only what is bound takes memory.
  [[nodiscard]] Bytes object_bytes() const {
    return round_up(copy_bytes(), granularity(CU_MULTICAST_GRANULARITY_RECOMMENDED));
  }

  int device_;
  MulticastShape shape_;
  CUmemAllocationHandleType type_;
  cudaStream_t stream_;
  Enqueue enqueue_;
  DriverHoldings holdings_;
  CUdevice driver_device_ = 0;
  DriverHoldings::Handle object_ = 0;
  DriverHoldings::Handle copy_ = 0;
  std::byte* own_ = nullptr;
};

}  // namespace

std::unique_ptr<MulticastMember> make_gpu_multicast(int device, const MulticastShape& shape, cudaStream_t stream,
                                                    const Enqueue& enqueue) {
  const OutsideCapture scope(device);
  if (!has_attribute(device, CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED)) return nullptr;
  if (!load_kernel(kernels::gpu_multicast_kernel(DataType::f32))) return nullptr;  // It is for an older GPU.
  return std::make_unique<CudaMulticast>(device, shape, stream, enqueue);
}

}  // namespace tutti
