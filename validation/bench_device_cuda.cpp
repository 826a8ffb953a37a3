#include <vector>

#include "runtime/cuda_support.hpp"
#include "validation/bench_device.hpp"

namespace tutti {
namespace {

class CudaDevice final : public BenchDevice {
 public:
  /// The device must be current.
  explicit CudaDevice(int index) : index_(index) {}

  [[nodiscard]] std::string name() const override { return properties().name; }

  [[nodiscard]] std::string address() const override {
    const cudaDeviceProp gpu = properties();
    return fmt::format("{:04x}:{:02x}:{:02x}", gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID);
  }

  void activate() override { check_cuda(cudaSetDevice(index_), "selecting the GPU"); }

  std::byte* allocate(Bytes bytes) override {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes), "allocating the benchmark's buffers");
    buffers_.emplace_back(memory);
    return static_cast<std::byte*>(memory);
  }

  void copy(std::byte* to, const std::byte* from, Bytes bytes) override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
    synchronize();
  }

  void fill(std::byte* to, std::byte value, Bytes bytes) override {
    check_cuda(cudaMemsetAsync(to, static_cast<int>(value), bytes, stream()), "filling");
    synchronize();
  }

  [[nodiscard]] cudaStream_t stream() const override { return stream_.get(); }
  void synchronize() override { check_cuda(cudaStreamSynchronize(stream()), "waiting for the GPU"); }

  std::function<void()> capture(const std::function<void()>& enqueue) override {
    check_cuda(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "starting a capture");
    enqueue();
    cudaGraph_t captured = nullptr;
    check_cuda(cudaStreamEndCapture(stream(), &captured), "ending a capture");
    const CudaHandle<cudaGraph_t, cudaGraphDestroy> graph(captured);
    cudaGraphExec_t instance = nullptr;
    check_cuda(cudaGraphInstantiate(&instance, captured, 0), "instantiating a graph");
    const std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>> owner(instance, cudaGraphExecDestroy);
    check_cuda(cudaGraphUpload(instance, stream()), "uploading a graph");
    synchronize();
    return [this, owner] { check_cuda(cudaGraphLaunch(owner.get(), stream()), "replaying a graph"); };
  }

 private:
  [[nodiscard]] cudaDeviceProp properties() const {
    cudaDeviceProp gpu{};
    check_cuda(cudaGetDeviceProperties(&gpu, index_), "examining the GPU");
    return gpu;
  }

  int index_;
  CudaStream stream_ = make_cuda_stream();
  std::vector<CudaHandle<void*, cudaFree>> buffers_;
};

}  // namespace

int cuda_device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<BenchDevice> make_cuda_device(int index) {
  const DeviceScope scope(index);
  return std::make_unique<CudaDevice>(index);
}

}  // namespace tutti
