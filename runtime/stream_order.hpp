#pragma once

#include <optional>

#include "runtime/cuda_support.hpp"

namespace tutti {

/// A communicator's kernels share its FIFOs, so they must run one at a time in the order of their calls, on whatever
/// streams and in whatever graphs they are. One event marks the end of the latest. A graph waits for it before
/// its first kernel and records it after its last.
class StreamOrder {
 public:
  StreamOrder();

  void before_launch(cudaStream_t stream);
  void after_launch(cudaStream_t stream);
  void wait_for_all();

 private:
  struct Capture {
    unsigned long long id = 0;
    cudaGraphNode_t last_kernel = nullptr;
    cudaGraphNode_t record = nullptr;
  };

  CudaHandle<cudaEvent_t, cudaEventDestroy> latest_;
  std::optional<unsigned long long> latest_stream_;
  std::optional<Capture> capture_;  // The latest; once there is one, a graph may have run at any time.
  bool capturing_ = false;
};

}  // namespace tutti
