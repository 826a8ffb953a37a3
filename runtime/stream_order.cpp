#include "runtime/stream_order.hpp"

#include <algorithm>
#include <span>

// CUDA 13 gave these functions a parameter for edge data.
#if CUDART_VERSION >= 13000
#define TUTTI_NO_EDGE_DATA nullptr,
#else
#define TUTTI_NO_EDGE_DATA
#endif

namespace tutti {
namespace {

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

StreamOrder::StreamOrder() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  latest_.reset(event);
}

void StreamOrder::before_launch(cudaStream_t stream) {
  const CaptureState state = capture_state(stream);
  capturing_ = state.active;
  if (!capturing_) {
    unsigned long long id = 0;  // Unlike a handle, an id is never reused or shared between threads.
    check_cuda(cudaStreamGetId(stream, &id), "examining the stream");
    if (capture_ || latest_stream_.value_or(id) != id) {
      check_cuda(cudaStreamWaitEvent(stream, latest_.get(), 0), "ordering streams");
    }
    latest_stream_ = id;
  } else if (!capture_ || capture_->id != state.id || capture_->last_kernel == nullptr) {
    check_cuda(cudaStreamWaitEvent(stream, latest_.get(), cudaEventWaitExternal), "ordering a graph");
    capture_ = Capture{state.id};
  } else if (std::ranges::count(state.dependencies, capture_->last_kernel) == 0) {
    check_cuda(cudaStreamUpdateCaptureDependencies(stream, &capture_->last_kernel, TUTTI_NO_EDGE_DATA 1,
                                                   cudaStreamAddCaptureDependencies),
               "ordering streams in a graph");
  }
}

void StreamOrder::after_launch(cudaStream_t stream) {
  if (!capturing_) return check_cuda(cudaEventRecord(latest_.get(), stream), "recording an event");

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
  check_cuda(cudaEventSynchronize(latest_.get()), "waiting for the communicator's kernels");
}

}  // namespace tutti
