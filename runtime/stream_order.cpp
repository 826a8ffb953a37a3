#include "runtime/stream_order.hpp"

#include <algorithm>
#include <span>
#include <thread>

#include "runtime/driver_calls.hpp"

// CUDA 13 gave these functions a parameter for edge data.
#if CUDART_VERSION >= 13000
#define TUTTI_NO_EDGE_DATA nullptr,
#else
#define TUTTI_NO_EDGE_DATA
#endif

namespace tutti {
namespace {

/// A program that has changed streams is likely to do so again, and events then cost less than waits for the count.
constexpr int recorded_after_a_change = 64;

struct CaptureState {
  bool active = false;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  std::span<const cudaGraphNode_t> dependencies;
};

CaptureState capture_state(cudaStream_t stream) {
  CaptureState state;
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  const cudaError_t result = cudaStreamGetCaptureInfo(stream, &status, &state.id, &state.graph, &nodes, &edges, &count);
#else
  const cudaError_t result = cudaStreamGetCaptureInfo(stream, &status, &state.id, &state.graph, &nodes, &count);
#endif
  check_cuda(result, "examining the stream");
  state.active = status == cudaStreamCaptureStatusActive;
  if (state.active) state.dependencies = {nodes, count};
  return state;
}

}  // namespace

StreamOrder::StreamOrder(cudaStream_t setup, std::unique_ptr<Memory> count)
    : setup_(setup), count_(std::move(count)), finished_blocks_(reinterpret_cast<std::uint64_t*>(count_->address())) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  latest_.reset(event);
  check_cuda(cudaMemsetAsync(finished_blocks_, 0, sizeof counted_blocks_, setup), "clearing GPU memory");
  check_cuda(cudaStreamSynchronize(setup), "clearing GPU memory");
}

bool StreamOrder::have_counted_blocks_finished() {
  if (!event_is_behind_) return true;
  std::uint64_t finished = 0;
  check_cuda(cudaMemcpyAsync(&finished, finished_blocks_, sizeof finished, cudaMemcpyDefault, setup_),
             "waiting for the communicator's kernels");
  check_cuda(cudaStreamSynchronize(setup_), "waiting for the communicator's kernels");
  event_is_behind_ = finished != counted_blocks_;
  return !event_is_behind_;
}

std::uint64_t* StreamOrder::before_launch(cudaStream_t stream) {
  const CaptureState state = capture_state(stream);
  capturing_ = state.active;
  if (!capturing_) {
    unsigned long long id = 0;  // Unlike a handle, an id is never reused or shared between threads.
    check_cuda(cudaStreamGetId(stream, &id), "examining the stream");
    const bool changes = latest_stream_.value_or(id) != id;
    if (changes && event_is_behind_) await_count(stream, finished_blocks_, counted_blocks_);
    if (changes || capture_) {
      check_cuda(cudaStreamWaitEvent(stream, latest_.get(), 0), "ordering streams");
      calls_to_record_ = recorded_after_a_change;
    }
    latest_stream_ = id;
    return calls_to_record_ == 0 && streams_can_await_counts() ? finished_blocks_ : nullptr;
  }
  if (!capture_ || capture_->id != state.id || capture_->last_kernel == nullptr) {
    check_cuda(cudaStreamWaitEvent(stream, latest_.get(), cudaEventWaitExternal), "ordering a graph");
    const RelaxedCapture scope;
    if (!have_counted_blocks_finished()) await_count(stream, finished_blocks_, counted_blocks_);
    capture_ = Capture{state.id};
  } else if (std::ranges::count(state.dependencies, capture_->last_kernel) == 0) {
    check_cuda(cudaStreamUpdateCaptureDependencies(stream, &capture_->last_kernel, TUTTI_NO_EDGE_DATA 1,
                                                   cudaStreamAddCaptureDependencies),
               "ordering streams in a graph");
  }
  return nullptr;
}

void StreamOrder::after_launch(cudaStream_t stream, std::uint32_t blocks) {
  if (!capturing_) {
    counted_blocks_ += blocks;
    event_is_behind_ = blocks > 0;
    if (event_is_behind_) return;
    calls_to_record_ = std::max(0, calls_to_record_ - 1);
    return check_cuda(cudaEventRecord(latest_.get(), stream), "recording an event");
  }

  // The record is a leaf that moves to the newest kernel, so nothing stands between two kernels.
  const CaptureState state = capture_state(stream);
  cudaGraphNode_t kernel = state.dependencies.front();
  Capture& capture = *capture_;
  if (capture.record == nullptr) {
    check_cuda(cudaGraphAddEventRecordNode(&capture.record, state.graph, &kernel, 1, latest_.get()),
               "ordering a graph");
  } else {
    check_cuda(cudaGraphRemoveDependencies(state.graph, &capture.last_kernel, &capture.record, TUTTI_NO_EDGE_DATA 1),
               "ordering a graph");
    check_cuda(cudaGraphAddDependencies(state.graph, &kernel, &capture.record, TUTTI_NO_EDGE_DATA 1),
               "ordering a graph");
  }
  capture.last_kernel = kernel;
}

void StreamOrder::wait_for_all() {
  while (!have_counted_blocks_finished()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  check_cuda(cudaEventSynchronize(latest_.get()), "waiting for the communicator's kernels");
}

}  // namespace tutti
