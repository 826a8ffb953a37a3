#pragma once

#include <optional>

#include "runtime/cuda_support.hpp"

namespace tutti {

/// A communicator's kernels share its FIFOs, so they must run one at a time in the order of their calls, on whatever
/// streams and in whatever graphs they are. One event marks the end of the latest. A graph waits for it before
/// its first kernel and records it after its last.
///
/// Recording costs a fifth of a small call, and cannot be left until the stream changes, since the old one may be gone
/// by then. So while calls keep to one stream, their blocks count themselves as they end, and another can wait for
/// that.
class StreamOrder {
 public:
  /// It reads the count through `setup`, which must outlast it.
  StreamOrder(cudaStream_t setup, std::unique_ptr<Memory> count);

  /// Returns the count that the kernel is to keep, or null.
  std::uint64_t* before_launch(cudaStream_t stream);
  /// `blocks` will add themselves to that count.
  void after_launch(cudaStream_t stream, std::uint32_t blocks);
  [[nodiscard]] bool is_capturing() const { return capturing_; }
  void wait_for_all();

 private:
  struct Capture {
    unsigned long long id = 0;
    cudaGraphNode_t last_kernel = nullptr;
    cudaGraphNode_t record = nullptr;
  };

  bool have_counted_blocks_finished();

  cudaStream_t setup_;
  CudaHandle<cudaEvent_t, cudaEventDestroy> latest_;
  std::optional<unsigned long long> latest_stream_;
  std::optional<Capture> capture_;  // The latest; once there is one, a graph may have run at any time.
  bool capturing_ = false;

  std::unique_ptr<Memory> count_;
  std::uint64_t* finished_blocks_;
  std::uint64_t counted_blocks_ = 0;
  bool event_is_behind_ = false;  // Counted kernels may be running, and the event does not follow them.
  int calls_to_record_ = 0;
};

}  // namespace tutti
