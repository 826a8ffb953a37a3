#include <dlfcn.h>
#include <malloc.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "runtime/tests/any_backend.hpp"

namespace {

using testing::Each;
using testing::HasSubstr;

using Resources = AnyBackend;
ON_ANY_BACKEND(Resources);
using HostResources = OnTheHost;

TEST_P(Resources, RegisteredBuffersWorkAndTheirHandlesAreTracked) {
  on_ranks(2, [](Rank& rank) {
    int* data = rank.put(std::vector(1024, rank.id + 1));
    void* handle = nullptr;
    ncclWindow_t window = nullptr;
    ASSERT_NCCL(ncclCommRegister(rank.comm, data, 4096, &handle));
    ASSERT_NCCL(ncclGroupStart());
    ASSERT_NCCL(ncclCommWindowRegister(rank.comm, data, 4096, &window, NCCL_WIN_COLL_SYMMETRIC));
    ASSERT_NCCL(ncclGroupEnd());
    ASSERT_NCCL(ncclAllReduce(data, data, 1024, ncclInt32, ncclSum, rank.comm, rank.stream));
    EXPECT_THAT(rank.get(data, 1024), Each(3));

    EXPECT_EQ(ncclCommDeregister(rank.comm, window), ncclInvalidUsage);
    for (const ncclResult_t expected : {ncclSuccess, ncclInvalidUsage}) {
      EXPECT_EQ(ncclCommDeregister(rank.comm, handle), expected);
      EXPECT_EQ(ncclCommWindowDeregister(rank.comm, window), expected);
    }
    EXPECT_EQ(ncclCommRegister(rank.comm, nullptr, 1, &handle), ncclInvalidArgument);
    EXPECT_EQ(ncclCommRegister(rank.comm, data, SIZE_MAX, &handle), ncclInvalidArgument);
    EXPECT_EQ(ncclCommWindowRegister(rank.comm, data, 4096, &window, 0x100), ncclInvalidArgument);
    ASSERT_NCCL(ncclCommWindowRegister(rank.comm, nullptr, 0, &window, NCCL_WIN_DEFAULT));
    EXPECT_EQ(window, nullptr);
    ASSERT_NCCL(ncclCommWindowDeregister(rank.comm, window));
  });
}

TEST_P(Resources, OnlyWhatWasAllocatedCanBeFreed) {
  void* memory = &memory;
  ASSERT_NCCL(ncclMemAlloc(&memory, 0));
  EXPECT_EQ(memory, nullptr);
  ASSERT_NCCL(ncclMemFree(memory));
  EXPECT_EQ(ncclMemAlloc(nullptr, 1), ncclInvalidArgument);
  ASSERT_NCCL(ncclMemAlloc(&memory, 100));
  EXPECT_EQ(ncclMemFree(static_cast<char*>(memory) + 1), ncclInvalidArgument);
  ASSERT_NCCL(ncclMemFree(memory));
  EXPECT_EQ(ncclMemFree(memory), ncclInvalidArgument);
}

TEST_F(HostResources, AnOperatorBelongsToOneCommunicatorAndType) {
  std::array<ncclComm_t, 2> comms{};
  std::array<ncclRedOp_t, 2> ops{};
  float x = 3;
  for (const int index : {0, 1}) {
    ASSERT_NCCL(ncclCommInitAll(&comms[index], 1, nullptr));
    ASSERT_NCCL(ncclRedOpCreatePreMulSum(&ops[index], &x, ncclFloat, ncclScalarHostImmediate, comms[index]));
  }
  x = 2;
  EXPECT_EQ(ncclAllReduce(&x, &x, 1, ncclFloat, ops[0], comms[1], nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclAllReduce(&x, &x, 1, ncclInt32, ops[0], comms[0], nullptr), ncclInvalidArgument);
  ASSERT_NCCL(ncclReduce(&x, &x, 1, ncclFloat, ops[0], 0, comms[0], nullptr));
  EXPECT_EQ(x, 6) << "the scalar is read when the operator is made";
  EXPECT_EQ(ncclRedOpDestroy(ops[0], comms[1]), ncclInvalidArgument);
  EXPECT_EQ(ncclRedOpDestroy(ncclSum, comms[0]), ncclInvalidArgument);
  ASSERT_NCCL(ncclRedOpDestroy(ops[0], comms[0]));
  EXPECT_EQ(ncclAllReduce(&x, &x, 1, ncclFloat, ops[0], comms[0], nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclRedOpCreatePreMulSum(ops.data(), nullptr, ncclFloat, ncclScalarDevice, comms[0]), ncclInvalidArgument);
  for (ncclComm_t comm : comms) ASSERT_NCCL(ncclCommDestroy(comm));
}

TEST_F(HostResources, TheDeviceApiSaysThatItIsUnsupported) {
  using Create = ncclResult_t(ncclComm_t, const void*, void*);
  auto* create = reinterpret_cast<Create*>(dlsym(RTLD_DEFAULT, "ncclDevCommCreate"));
  ASSERT_NE(create, nullptr);
  EXPECT_EQ(create(nullptr, nullptr, nullptr), ncclInvalidUsage);
  EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr("ncclDevCommCreate is unsupported"));
}

/// Descriptors, threads and shared mappings.
std::array<std::ptrdiff_t, 3> holdings() {
  const auto entries = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  std::ifstream maps("/proc/self/maps");
  const auto mappings = std::count(std::istream_iterator<std::string>(maps), {}, "rw-s");
  return {entries("/proc/self/fd"), entries("/proc/self/task"), mappings};
}

void expect_no_leak(int cycles, const std::function<void()>& cycle) {
  for (int warm_up = 0; warm_up < 10; ++warm_up) cycle();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Linux lists a thread a little past its join.
  const auto held = holdings();
  const std::size_t heap = mallinfo2().uordblks + mallinfo2().hblkhd;
  for (int done = 0; done < cycles && !testing::Test::HasFailure(); ++done) cycle();
  for (int wait = 0; wait < 500 && holdings() != held; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(holdings(), held);
  EXPECT_LT(mallinfo2().uordblks + mallinfo2().hblkhd, heap + (24 << 10)) << "more than malloc's own caches explain";
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr int many_cycles = 100;  // Sanitizers are slow, and see leaks in their own way.
#else
constexpr int many_cycles = 1000;
#endif

TEST_F(HostResources, AThousandCommunicatorsLeaveNothingBehind) {
  int cycle = 0;
  expect_no_leak(many_cycles, [&] {
    std::array<ncclComm_t, 2> comms{};
    ASSERT_NCCL(ncclCommInitAll(comms.data(), 2, nullptr));
    int value = ++cycle;
    void* forgotten = nullptr;
    ASSERT_NCCL(ncclCommRegister(comms[0], &value, sizeof value, &forgotten));
    for (ncclComm_t comm : comms) ASSERT_NCCL(ncclBcast(&value, 1, ncclInt32, 0, comm, nullptr));
    for (ncclComm_t comm : comms) ASSERT_NCCL(cycle % 2 == 0 ? ncclCommDestroy(comm) : ncclCommAbort(comm));
  });
}

TEST_F(HostResources, AKilledRankLeavesNothingBehindAndIsShrunkAway) {
  expect_no_leak(30, [] {
    const ForkedRanks forked = fork_ranks(1, 2, [](int rank, ncclComm_t comm) {
      ncclBcast(&rank, 1, ncclInt32, 1, comm, nullptr);
      ncclAllReduce(&rank, &rank, 1, ncclInt32, ncclSum, comm, nullptr);
    });
    const pid_t victim = forked.children.front();
    run_rank(forked.id, 2, 0, [&](int /*rank*/, ncclComm_t comm) {
      int dead = 0;
      ASSERT_NCCL(ncclBcast(&dead, 1, ncclInt32, 1, comm, nullptr));
      ASSERT_EQ(kill(victim, SIGKILL), 0);
      ASSERT_EQ(waitpid(victim, nullptr, 0), victim);
      ncclComm_t alone = nullptr;
      ASSERT_NCCL(ncclCommShrink(comm, &dead, 1, &alone, nullptr, NCCL_SHRINK_ABORT));
      ASSERT_NCCL(ncclBcast(&dead, 1, ncclInt32, 0, alone, nullptr));
      ASSERT_NCCL(ncclCommDestroy(alone));
    });
  });
}

}  // namespace
