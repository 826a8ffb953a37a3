#include "runtime/tests/any_backend.hpp"
#include "runtime/tests/log_of.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace {

using Transports = AnyBackend;
ON_ANY_BACKEND(Transports);
using HostTransports = OnTheHost;

void expect_reduction_and_shift(Rank& rank) {
  constexpr int count = 300'001;
  int* data = rank.put(counting_from(rank.id, count));
  int* shifted = rank.put(std::vector<int>(count));
  ASSERT_NCCL(ncclGroupStart());
  ASSERT_NCCL(ncclSend(data, count, ncclInt32, rank.next(), rank.comm, rank.stream));
  ASSERT_NCCL(ncclRecv(shifted, count, ncclInt32, rank.previous(), rank.comm, rank.stream));
  ASSERT_NCCL(ncclGroupEnd());
  ASSERT_NCCL(ncclAllReduce(data, data, count, ncclInt32, ncclMax, rank.comm, rank.stream));
  EXPECT_TRUE(rank.get(shifted, count) == counting_from(rank.previous(), count));
  EXPECT_TRUE(rank.get(data, count) == counting_from(rank.ranks - 1, count));
}

tuttiChoice_t choice_for_a_sum(Rank& rank) {
  EXPECT_EQ(sum_over(rank.comm, rank, 1), rank.ranks);
  tuttiChoice_t choice{};
  EXPECT_EQ(tuttiCommLastChoice(rank.comm, &choice), ncclSuccess);
  return choice;
}

TEST_P(Transports, EachOneThatIsDisabledGivesWayToTheNext) {
  const auto log_of_a_job = [] { return log_of("P2P,SHM,NET", [] { on_ranks(3, expect_reduction_and_shift); }); };
  if (GetParam() == RanksAs::processes) GTEST_SKIP() << "they would overwrite each other's log";
  const tutti::ScopedVariable loopback("NCCL_SOCKET_IFNAME", "lo");
  const tutti::ScopedVariable no_adapters("NCCL_IB_HCA", "=none");
  EXPECT_THAT(log_of_a_job(), testing::HasSubstr("rank 0 to rank 1: peer memory works"));
  const tutti::ScopedVariable no_peer_memory("NCCL_P2P_DISABLE", "1");
  if (on_gpu()) {
    EXPECT_THAT(log_of_a_job(), testing::HasSubstr("rank 0 to rank 1: shared host memory works"));
  }
#ifdef TUTTI_HAS_UCX
  const tutti::ScopedVariable no_host_memory("NCCL_SHM_DISABLE", "1");
  EXPECT_THAT(log_of_a_job(), testing::HasSubstr("rank 0 to rank 1: UCX"));
#endif
}

TEST_P(Transports, NcclsVariablesNarrowTheChoice) {
  const tutti::ScopedVariable algorithm("NCCL_ALGO", "Tree");
  const tutti::ScopedVariable protocol("NCCL_PROTO", "Simple");
  const tutti::ScopedVariable most("NCCL_MAX_CTAS", "2");
  on_ranks(3, [](Rank& rank) {
    const tuttiChoice_t choice = choice_for_a_sum(rank);
    EXPECT_STREQ(choice.algorithm, "tree");
    EXPECT_STREQ(choice.protocol, "simple");
    int channels = 0;
    ASSERT_NCCL(tuttiCommMaxChannels(rank.comm, &channels));
    EXPECT_EQ(channels, 2);
  });
}

TEST_P(Transports, AnAlgorithmThatCannotRunHereIsReplaced) {
  const tutti::ScopedVariable algorithm("NCCL_ALGO", "CollnetDirect");
  on_ranks(2, [](Rank& rank) { EXPECT_STRNE(choice_for_a_sum(rank).algorithm, "sharp"); });
}

#ifdef TUTTI_HAS_UCX
TEST_F(HostTransports, ARankThatAbortsAfterItsLastCallLosesNoMessage) {
  const tutti::ScopedVariable loopback("NCCL_SOCKET_IFNAME", "lo");
  const tutti::ScopedVariable no_adapters("NCCL_IB_HCA", "=none");
  const tutti::ScopedVariable no_host_memory("NCCL_SHM_DISABLE", "1");
  const ncclUniqueId id = unique_id();
  const std::jthread sender([&] {
    ncclComm_t comm = nullptr;
    const int value = 7;
    ASSERT_NCCL(ncclCommInitRank(&comm, 2, id, 0));
    ASSERT_NCCL(ncclSend(&value, 1, ncclInt32, 1, comm, nullptr));
    ASSERT_NCCL(ncclCommAbort(comm));
  });
  run_rank(id, 2, 1, [](int /*rank*/, ncclComm_t comm) {
    int value = 0;
    ASSERT_NCCL(ncclRecv(&value, 1, ncclInt32, 0, comm, nullptr));
    EXPECT_EQ(value, 7);
  });
}
#endif

// A thread block has room for 96 peers, and a kernel for 160 sends and receives.
TEST_F(HostTransports, ACommunicatorMayHaveMoreRanksThanAKernelHasPeers) {
  constexpr int ranks = 98;
  on_threads(ranks, [](int rank, ncclComm_t comm) {
    std::vector<int> data(960, rank);
    ASSERT_NCCL(ncclAllReduce(data.data(), data.data(), data.size(), ncclInt32, ncclMax, comm, nullptr));
    EXPECT_THAT(data, testing::Each(ranks - 1));

    std::vector<int> gathered(ranks);
    ASSERT_NCCL(ncclGather(&rank, gathered.data(), 1, ncclInt32, 5, comm, nullptr));
    EXPECT_EQ(gathered, rank == 5 ? counting_from(0, ranks) : std::vector<int>(ranks));

    std::vector<int> blocks = counting_from(rank * ranks, ranks);
    ASSERT_NCCL(ncclAlltoAll(blocks.data(), gathered.data(), 1, ncclInt32, comm, nullptr));
    for (int peer = 0; peer < ranks; ++peer) EXPECT_EQ(gathered[peer], peer * ranks + rank);
  });
}

}  // namespace
