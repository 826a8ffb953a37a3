#ifdef TUTTI_HAS_CUDA

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <barrier>

#include "runtime/tests/ranks.hpp"

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

namespace {

constexpr int ranks = 2;

/// Asks in a child, so that this process can still fork ranks.
bool has_gpu() {
  fork_child([] {
    int count = 0;
    _exit(cudaGetDeviceCount(&count) == cudaSuccess && count > 0 ? 0 : 1);
  });
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

class CudaApi : public testing::Test {
 protected:
  void SetUp() override {
    static const bool present = has_gpu();
    if (!present) GTEST_SKIP() << "no GPU";
    setenv("TUTTI_BACKEND", "cuda", 1);
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
  }
};

/// Integers in pinned memory, which the GPU and the test can both touch, with two streams.
struct Workbench {
  Workbench(std::size_t length, int value) : count(length) {
    EXPECT_EQ(cudaMallocHost(reinterpret_cast<void**>(&data), count * sizeof(int)), cudaSuccess);
    std::fill_n(data, count, value);
    for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  }

  void double_up(ncclComm_t comm, int stream) const {
    ASSERT_NCCL(ncclAllReduce(data, data, count, ncclInt32, ncclSum, comm, streams.at(stream)));
  }
  void expect_all(int value) const {
    for (cudaStream_t stream : streams) ASSERT_CUDA(cudaStreamSynchronize(stream));
    EXPECT_EQ(std::count(data, data + count, value), static_cast<std::ptrdiff_t>(count)) << "the first is " << *data;
  }

  std::size_t count;
  int* data = nullptr;
  std::array<cudaStream_t, 2> streams{};
};

// First, since it forks.
TEST_F(CudaApi, RanksMayBeProcesses) {
  on_processes(3, [](int rank, ncclComm_t comm) {
    for (const std::size_t count : {1001, 1'000'003}) {
      const Workbench bench(count, rank + 1);
      bench.double_up(comm, 0);
      bench.expect_all(6);
    }
  });
}

TEST_F(CudaApi, SharingAGpuNeedsTheOptIn) {
  unsetenv("NCCL_MULTI_RANK_GPU_ENABLE");
  std::array<ncclComm_t, ranks> comms{};
  const std::array<int, ranks> devices{};
  EXPECT_EQ(ncclCommInitAll(comms.data(), ranks, devices.data()), ncclInvalidUsage);
  EXPECT_THAT(ncclGetLastError(nullptr), testing::HasSubstr("NCCL_MULTI_RANK_GPU_ENABLE"));
}

TEST_F(CudaApi, CallsKeepTheirOrderAcrossStreamsAndGraphReplays) {
  for (const std::size_t count : {100, 1'000'000}) {
    const std::array<Workbench, ranks> benches = {Workbench(count, 1), Workbench(count, 1)};
    std::barrier ready(ranks);
    on_threads(ranks, [&](int rank, ncclComm_t comm) {
      const Workbench& bench = benches.at(rank);
      cudaEvent_t edge = nullptr;
      ASSERT_CUDA(cudaEventCreateWithFlags(&edge, cudaEventDisableTiming));
      const auto join = [&](int from, int to) {
        ASSERT_CUDA(cudaEventRecord(edge, bench.streams.at(from)));
        ASSERT_CUDA(cudaStreamWaitEvent(bench.streams.at(to), edge));
      };
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t three_calls = nullptr;
      ASSERT_CUDA(cudaStreamBeginCapture(bench.streams[0], cudaStreamCaptureModeThreadLocal));
      join(0, 1);
      for (const int stream : {0, 1, 0}) bench.double_up(comm, stream);
      join(1, 0);
      ASSERT_CUDA(cudaStreamEndCapture(bench.streams[0], &graph));
      ASSERT_CUDA(cudaGraphInstantiate(&three_calls, graph, 0));
      ASSERT_CUDA(cudaGraphUpload(three_calls, bench.streams[0]));
      bench.expect_all(1);
      ready.arrive_and_wait();

      // Nothing but the communicator orders these.
      for (int round = 0; round < 5; ++round) {
        bench.double_up(comm, 0);
        bench.double_up(comm, 1);
        ASSERT_CUDA(cudaGraphLaunch(three_calls, bench.streams[0]));
        bench.double_up(comm, 1);
      }
      bench.expect_all(1 << 30);
    });
  }
}

TEST_F(CudaApi, CallsThatRecordedNoEventAreWaitedFor) {
  for (const bool in_a_graph : {false, true}) {
    const std::array<Workbench, ranks> benches = {Workbench(1000, 1), Workbench(1000, 1)};
    std::barrier captured(ranks);
    on_threads(ranks, [&](int rank, ncclComm_t comm) {
      const Workbench& bench = benches.at(rank);
      if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Rank 0's calls are still waiting.
      for (int call = 0; call < 3; ++call) bench.double_up(comm, 0);
      if (in_a_graph) {
        ASSERT_CUDA(cudaStreamBeginCapture(bench.streams[1], cudaStreamCaptureModeThreadLocal));
      }
      bench.double_up(comm, 1);
      if (in_a_graph) {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t call = nullptr;
        ASSERT_CUDA(cudaStreamEndCapture(bench.streams[1], &graph));
        ASSERT_CUDA(cudaGraphInstantiate(&call, graph, 0));
        ASSERT_CUDA(cudaGraphUpload(call, bench.streams[1]));
        captured.arrive_and_wait();
        ASSERT_CUDA(cudaGraphLaunch(call, bench.streams[1]));
      }
      bench.expect_all(16);
    });
  }
}

TEST_F(CudaApi, RanksThatDisagreeAllGetAnError) {
  for (const char* protocol : {"ll", "simple"}) {
    const std::array<Workbench, ranks> benches = {Workbench(1024, 1), Workbench(1000, 1)};
    on_threads(ranks, [&](int rank, ncclComm_t comm) {
      ASSERT_NCCL(tuttiCommForce(comm, {"one_shot", protocol, 2}));
      benches.at(rank).double_up(comm, 0);
      benches.at(rank).expect_all(1);
      ncclResult_t error = ncclSuccess;
      ASSERT_NCCL(ncclCommGetAsyncError(comm, &error));
      EXPECT_EQ(error, ncclInvalidUsage);
    });
  }
}

TEST_F(CudaApi, AbortEndsAKernelThatWaitsForAMissingRank) {
  std::array<ncclComm_t, ranks> comms{};
  const std::array<int, ranks> devices{};
  ASSERT_NCCL(ncclCommInitAll(comms.data(), ranks, devices.data()));
  const Workbench bench(1'000'000, 1);
  bench.double_up(comms[0], 0);
  EXPECT_EQ(cudaStreamQuery(bench.streams[0]), cudaErrorNotReady);
  ASSERT_NCCL(ncclCommAbort(comms[0]));
  bench.expect_all(1);
  ASSERT_NCCL(ncclCommAbort(comms[1]));
}

}  // namespace

#endif
