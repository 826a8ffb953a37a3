#include <algorithm>
#include <vector>

#include "kernels/entry_points.hpp"
#include "runtime/cuda_support.hpp"
#include "validation/bench_device.hpp"

#ifdef TUTTI_HAS_HIP
#define cudaGraphGetNodes hipGraphGetNodes
#define cudaGraphNodeGetType hipGraphNodeGetType
#define cudaGraphNodeType hipGraphNodeType
#define cudaGraphNodeTypeKernel hipGraphNodeTypeKernel
#define cudaMemGetInfo hipMemGetInfo
#else
#include "validation/periodicity.hpp"
#endif

namespace tutti {
namespace {

class CudaDevice final : public BenchDevice {
 public:
  /// The device must be current.
  explicit CudaDevice(int index) : index_(index) {
    check_cuda(cudaGetDeviceProperties(&gpu_, index), "examining the GPU");
  }

  [[nodiscard]] std::string name() const override { return gpu_.name; }

  [[nodiscard]] std::string address() const override {
    return fmt::format("{:04x}:{:02x}:{:02x}", gpu_.pciDomainID, gpu_.pciBusID, gpu_.pciDeviceID);
  }

  [[nodiscard]] std::optional<int> multiprocessors() const override { return gpu_.multiProcessorCount; }

  [[nodiscard]] std::optional<Bytes> free_memory() const override {
    const DeviceScope scope(index_);
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "examining the GPU");
    return free;
  }

  void activate() override { check_cuda(cudaSetDevice(index_), "selecting the GPU"); }

  std::byte* allocate(Bytes bytes) override {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes), "allocating the benchmark's buffers");
    buffers_.emplace_back(memory);
    return static_cast<std::byte*>(memory);
  }

  std::byte* allocate_on_host(Bytes bytes) override {
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), "allocating the benchmark's buffers");
    host_buffers_.emplace_back(memory);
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

#ifdef TUTTI_HAS_HIP
  bool surely_repeats(const std::byte* /*data*/, Bytes /*bytes*/, Bytes /*period*/) override {
    return false;
  }
#else
  bool surely_repeats(const std::byte* data, Bytes bytes, Bytes period) override {
    check_cuda(cudaMemsetAsync(flag_, 0, 1, stream()), "checking a result");
    check_cuda(find_break_in_period(data, bytes, period, flag_, stream()), "checking a result");
    std::byte differs{1};
    copy(&differs, flag_, 1);
    return differs == std::byte{0};
  }
#endif

  [[nodiscard]] cudaStream_t stream() const override {
    return stream_.get();
  }
  void synchronize() override {
    check_cuda(cudaStreamSynchronize(stream()), "waiting for the GPU");
  }

  std::function<void()> capture(const std::function<void()>& enqueue) override {
    const Graph graph = record(enqueue);
    cudaGraphExec_t instance = nullptr;
    check_cuda(cudaGraphInstantiate(&instance, graph.get(), 0), "instantiating a graph");
    const std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>> owner(instance, cudaGraphExecDestroy);
    check_cuda(cudaGraphUpload(instance, stream()), "uploading a graph");
    synchronize();
    return [this, owner] { check_cuda(cudaGraphLaunch(owner.get(), stream()), "replaying a graph"); };
  }

  int count_kernels(const std::function<void()>& enqueue) override {
    const Graph graph = record(enqueue);
    std::size_t count = 0;
    check_cuda(cudaGraphGetNodes(graph.get(), nullptr, &count), "examining a graph");
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) check_cuda(cudaGraphGetNodes(graph.get(), nodes.data(), &count), "examining a graph");
    return static_cast<int>(std::ranges::count_if(nodes, [](cudaGraphNode_t node) {
      cudaGraphNodeType type{};
      check_cuda(cudaGraphNodeGetType(node, &type), "examining a graph");
      return type == cudaGraphNodeTypeKernel;
    }));
  }

  void launch(const kernels::TokenLaunch& launch, std::uint32_t blocks) override {
    const void* kernel = kernels::gpu_token_kernel();
    if (!kernels_overlap_) kernels_overlap_ = load_kernel(kernel);
    check_cuda(launch_kernel(kernel, blocks, kernels::max_block_threads, &launch, nullptr, stream(), *kernels_overlap_),
               "launching a kernel");
  }

 private:
  using Graph = CudaHandle<cudaGraph_t, cudaGraphDestroy>;

  Graph record(const std::function<void()>& enqueue) const {
    check_cuda(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "starting a capture");
    enqueue();
    cudaGraph_t captured = nullptr;
    check_cuda(cudaStreamEndCapture(stream(), &captured), "ending a capture");
    return Graph(captured);
  }

  int index_;
  cudaDeviceProp gpu_{};
  CudaStream stream_ = make_cuda_stream();
  std::vector<CudaHandle<void*, cudaFree>> buffers_;
  std::vector<CudaHandle<void*, cudaFreeHost>> host_buffers_;
  std::optional<bool> kernels_overlap_;
#ifndef TUTTI_HAS_HIP
  std::byte* flag_ = allocate(1);
#endif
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
