#include <unistd.h>

#include <cstring>
#include <vector>

#include "kernels/entry_points.hpp"
#include "models/error.hpp"
#include "validation/bench_device.hpp"

namespace tutti {
namespace {

class HostDevice final : public BenchDevice {
 public:
  explicit HostDevice(int sharers) : room_(host_memory_for_buffers() / sharers) {}

  [[nodiscard]] std::string name() const override { return "host memory"; }
  [[nodiscard]] std::string address() const override { return "host"; }
  [[nodiscard]] std::optional<int> multiprocessors() const override { return std::nullopt; }
  [[nodiscard]] std::optional<Bytes> free_memory() const override { return std::nullopt; }
  void activate() override {}

  std::byte* allocate(Bytes bytes) override {
    if (bytes > room_) throw InputError("the buffers of all ranks do not fit this machine's memory; lower the size");
    room_ -= bytes;
    return buffers_.emplace_back(new Block[bytes / sizeof(Block) + 1]).get()->bytes;
  }

  std::byte* allocate_on_host(Bytes bytes) override { return allocate(bytes); }
  void copy(std::byte* to, const std::byte* from, Bytes bytes) override { std::memcpy(to, from, bytes); }
  void fill(std::byte* to, std::byte value, Bytes bytes) override { std::fill_n(to, bytes, value); }
  bool surely_repeats(const std::byte* data, Bytes bytes, Bytes period) override {
    return bytes <= period || std::memcmp(data, data + period, bytes - period) == 0;
  }
  [[nodiscard]] cudaStream_t stream() const override { return nullptr; }
  void synchronize() override {}
  std::function<void()> capture(const std::function<void()>& /*enqueue*/) override { refuse_graph(); }
  int count_kernels(const std::function<void()>& /*enqueue*/) override { refuse_graph(); }
  void launch(const kernels::TokenLaunch& launch, std::uint32_t /*blocks*/) override { kernels::run_on_host(launch); }

 private:
  [[noreturn]] static void refuse_graph() { throw InputError("--graph needs a GPU backend"); }

  struct alignas(256) Block {
    std::byte bytes[256];
  };

  Bytes room_;
  std::vector<std::unique_ptr<Block[]>> buffers_;
};

}  // namespace

Bytes host_memory_for_buffers() {
  return static_cast<Bytes>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 10 * 8;
}

std::unique_ptr<BenchDevice> make_host_device(int sharers) {
  return std::make_unique<HostDevice>(sharers);
}

}  // namespace tutti
