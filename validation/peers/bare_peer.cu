// The least that a small all-reduce can do: each thread pushes two floats and their flags to every other rank, and
// polls its own inbox for theirs. Ranks are threads on one GPU. Nothing is checked, and no wait can be aborted.
#include <cuda_runtime.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "validation/peers/peer_errors.hpp"

namespace tutti {
namespace {

constexpr int max_ranks = 8;
constexpr unsigned max_lines = (64 << 10) / sizeof(float2);
constexpr unsigned max_blocks = 32;

struct Inbox {
  /// Calls take turns at two sets. A rank cannot get two calls ahead, since each needs the others' lines.
  uint4 lines[2][max_ranks][max_lines];
  unsigned epochs[max_blocks];
};

struct Seat {
  Inbox* inboxes[max_ranks];
  Inbox* own;
  int rank;
  int ranks;
  unsigned block_lines;
};

__device__ void store_line(uint4* to, uint4 line) {
  asm volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(line.x), "r"(line.y), "r"(line.z),
               "r"(line.w));
}

__device__ uint4 load_line(const uint4* from) {
  uint4 line;
  asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(line.x), "=r"(line.y), "=r"(line.z), "=r"(line.w)
               : "l"(from));
  return line;
}

__global__ void __launch_bounds__(512) all_reduce(Seat seat, const float* input, float* output, unsigned count) {
  const unsigned index = blockIdx.x * seat.block_lines + threadIdx.x;
  const bool has_first = 2 * index < count;
  const bool has_second = 2 * index + 1 < count;
  const float first = has_first ? input[2 * index] : 0;
  const float second = has_second ? input[2 * index + 1] : 0;
  const unsigned epoch = seat.own->epochs[blockIdx.x] + 1;
  __syncthreads();
  if (threadIdx.x == 0) seat.own->epochs[blockIdx.x] = epoch;
  if (!has_first) return;

  uint4 lines[max_ranks];
#pragma unroll
  for (int peer = 0; peer < max_ranks; ++peer) {
    lines[peer] = {__float_as_uint(first), epoch, __float_as_uint(second), epoch};
    if (peer < seat.ranks && peer != seat.rank) {
      store_line(&seat.inboxes[peer]->lines[epoch % 2][seat.rank][index], lines[peer]);
    }
  }
  for (bool complete = false; !complete;) {
#pragma unroll
    for (int peer = 0; peer < max_ranks; ++peer) {
      if (peer < seat.ranks && peer != seat.rank) lines[peer] = load_line(&seat.own->lines[epoch % 2][peer][index]);
    }
    complete = true;
#pragma unroll
    for (const uint4& line : lines) complete &= line.y == epoch && line.w == epoch;
  }
  float2 sum{0, 0};
#pragma unroll
  for (int peer = 0; peer < max_ranks; ++peer) {
    if (peer < seat.ranks) sum = {sum.x + __uint_as_float(lines[peer].x), sum.y + __uint_as_float(lines[peer].z)};
  }
  output[2 * index] = sum.x;
  if (has_second) output[2 * index + 1] = sum.y;
}

ncclResult_t result_of(cudaError_t error) {
  return error == cudaSuccess ? ncclSuccess : refuse_call(cudaGetErrorString(error));
}

cudaError_t make_inbox(Inbox*& inbox) {
  cudaFuncAttributes loaded{};  // The first launch would otherwise load the kernel, and wait for other ranks'.
  if (const cudaError_t error = cudaFuncGetAttributes(&loaded, all_reduce)) return error;
  if (const cudaError_t error = cudaMalloc(&inbox, sizeof(Inbox))) return error;
  if (const cudaError_t error = cudaMemset(inbox, 0, sizeof(Inbox))) return error;
  return cudaStreamSynchronize(nullptr);
}

/// Fills in the other ranks' inboxes. False if they do not all come, from this process and GPU.
bool meet(const ncclUniqueId& id, Seat& seat) {
  static std::mutex mutex;
  static std::condition_variable arrival;
  static std::map<std::pair<unsigned, int>, std::vector<Seat>> meetings;
  std::pair<unsigned, int> key;
  std::memcpy(&key.first, id.internal, sizeof key.first);
  cudaGetDevice(&key.second);

  std::unique_lock lock(mutex);
  std::vector<Seat>& present = meetings[key];
  present.push_back(seat);
  arrival.notify_all();
  const auto all_present = [&] { return static_cast<int>(present.size()) == seat.ranks; };
  if (!arrival.wait_for(lock, std::chrono::seconds(10), all_present)) return false;
  for (const Seat& other : present) seat.inboxes[other.rank] = other.own;
  return true;
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  static std::atomic<unsigned> made;
  const unsigned number = made++;
  std::memcpy(id->internal, &number, sizeof number);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank, ncclConfig_t* config) {
  const unsigned blocks = config->maxCTAs >= static_cast<int>(max_blocks) ? max_blocks : max_blocks / 2;
  if (ranks > max_ranks) return refuse_call("at most 8 ranks are supported");
  Seat seat{{}, nullptr, rank, ranks, max_lines / blocks};
  if (const cudaError_t error = make_inbox(seat.own)) return result_of(error);
  if (!meet(id, seat)) return refuse_call("all ranks must be threads of one process, on one GPU");
  *comm = reinterpret_cast<ncclComm_t>(new Seat(seat));
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  const cudaError_t error = cudaFree(reinterpret_cast<Seat*>(comm)->own);
  delete reinterpret_cast<Seat*>(comm);
  return result_of(error);
}

/// The inbox stays, since freeing it would wait for a kernel that may never end.
ncclResult_t ncclCommAbort(ncclComm_t comm) {
  delete reinterpret_cast<Seat*>(comm);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclFloat32 || op != ncclSum || count > 2 * max_lines) {
    return refuse_call("only sums of up to 64 KiB of floats are supported");
  }
  if (count == 0) return ncclSuccess;
  const Seat& seat = *reinterpret_cast<Seat*>(comm);
  const unsigned lines = (count + 1) / 2;
  const unsigned blocks = (lines + seat.block_lines - 1) / seat.block_lines;
  all_reduce<<<blocks, blocks == 1 ? lines : seat.block_lines, 0, stream>>>(seat, static_cast<const float*>(input),
                                                                            static_cast<float*>(output), count);
  return result_of(cudaGetLastError());
}
