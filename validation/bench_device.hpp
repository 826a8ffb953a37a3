#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/units.hpp"
#include "runtime/include/nccl.h"

namespace tutti {
namespace kernels {
struct TokenLaunch;
}

/// One rank's memory and stream in a benchmark.
class BenchDevice {
 public:
  BenchDevice() = default;
  BenchDevice(const BenchDevice&) = delete;
  BenchDevice& operator=(const BenchDevice&) = delete;
  virtual ~BenchDevice() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Where it lies on its node. A launcher may give every rank another GPU as its number 0.
  [[nodiscard]] virtual std::string address() const = 0;
  /// Thread blocks that can run at once, one on each multiprocessor. The host has no such limit.
  [[nodiscard]] virtual std::optional<int> multiprocessors() const = 0;
  /// What all its users have left. The host does not say.
  [[nodiscard]] virtual std::optional<Bytes> free_memory() const = 0;
  /// Each thread calls this before anything else.
  virtual void activate() = 0;
  /// Aligned to 256 bytes, and freed with the device.
  virtual std::byte* allocate(Bytes bytes) = 0;
  /// Likewise, in the host's memory, where the device copies fastest.
  virtual std::byte* allocate_on_host(Bytes bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, Bytes bytes) = 0;
  virtual void fill(std::byte* to, std::byte value, Bytes bytes) = 0;
  /// True only if every byte equals the one `period` before it. A device that cannot tell in place says false.
  virtual bool surely_repeats(const std::byte* data, Bytes bytes, Bytes period) = 0;
  [[nodiscard]] virtual cudaStream_t stream() const = 0;
  virtual void synchronize() = 0;
  /// Records what `enqueue` puts on the stream as a graph, and returns a function that replays it.
  virtual std::function<void()> capture(const std::function<void()>& enqueue) = 0;
  /// The kernel nodes of such a graph, which is not run.
  virtual int count_kernels(const std::function<void()>& enqueue) = 0;
  virtual void launch(const kernels::TokenLaunch& launch, std::uint32_t blocks) = 0;

  /// Tables that a kernel only reads are filled through this too.
  template <class T>
  void upload(const void* to, const std::vector<T>& values) {
    if (values.empty()) return;
    copy(static_cast<std::byte*>(const_cast<void*>(to)), reinterpret_cast<const std::byte*>(values.data()),
         values.size() * sizeof(T));
  }
  template <class T>
  std::vector<T> download(const void* from, std::size_t count) {
    std::vector<T> values(count);
    if (count > 0)
      copy(reinterpret_cast<std::byte*>(values.data()), static_cast<const std::byte*>(from), count * sizeof(T));
    return values;
  }
};

/// Most of what the machine has. Linux would grant more, and kill the process later.
Bytes host_memory_for_buffers();

/// `sharers` devices will each allocate as much as this one.
std::unique_ptr<BenchDevice> make_host_device(int sharers);

#ifdef TUTTI_HAS_GPU
int cuda_device_count();
std::unique_ptr<BenchDevice> make_cuda_device(int index);
#else
inline int cuda_device_count() {
  return 0;
}
inline std::unique_ptr<BenchDevice> make_cuda_device(int /*index*/) {
  return nullptr;
}
#endif

}  // namespace tutti
