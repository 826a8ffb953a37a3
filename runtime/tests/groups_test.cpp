#include "runtime/tests/any_backend.hpp"
#include "runtime/tests/log_of.hpp"

namespace {

using testing::ContainsRegex;
using testing::Each;

using Groups = AnyBackend;
ON_ANY_BACKEND(Groups);
using HostGroups = OnTheHost;

TEST_P(Groups, OneThreadDrivesManyCallsOnSeveralRanks) {
  if (GetParam() == RanksAs::processes) GTEST_SKIP() << "there is one thread";
  constexpr std::size_t count = 2'000'000;
  constexpr int calls = 1500;  // More than a GPU's queue holds.
  std::array<Rank, 2> ranks = {Rank(on_gpu(), 32 << 20, nullptr), Rank(on_gpu(), 32 << 20, nullptr)};
  std::array<ncclComm_t, 2> comms{};
  ASSERT_NCCL(ncclCommInitAll(comms.data(), 2, std::array{0, 0}.data()));
  std::array<int*, 2> totals{};
  std::array<int*, 2> received{};
  ASSERT_NCCL(ncclGroupStart());
  for (const int id : {0, 1}) {
    Rank& rank = ranks[id];
    totals[id] = rank.put(std::vector(calls, id + 1));
    received[id] = rank.put(std::vector(count, -1));
    ASSERT_NCCL(ncclRecv(received[id], count, ncclInt32, 1 - id, comms[id], rank.stream));
    for (int* total = totals[id]; total < totals[id] + calls; ++total) {
      ASSERT_NCCL(ncclAllReduce(total, total, 1, ncclInt32, ncclSum, comms[id], rank.stream));
    }
    ASSERT_NCCL(ncclSend(rank.put(counting_from(id, count)), count, ncclInt32, 1 - id, comms[id], rank.stream));
  }
  ASSERT_NCCL(ncclGroupEnd());
  for (const int id : {0, 1}) {
    EXPECT_THAT(ranks[id].get(totals[id], calls), Each(3));
    EXPECT_EQ(ranks[id].get(received[id], count), counting_from(1 - id, count));
  }
  for (ncclComm_t comm : comms) ASSERT_NCCL(ncclCommDestroy(comm));
}

TEST_P(Groups, EachStreamWaitsForTheWholeGroup) {
  constexpr std::size_t count = 4'000'000;
  const std::array<Rank, 2> sides = {Rank(on_gpu(), 1, nullptr), Rank(on_gpu(), 1, nullptr)};
  on_ranks(2, [&](Rank& rank) {
    int* first = rank.put(std::vector{1});
    int* second = rank.put(std::vector(count, 1));
    ASSERT_NCCL(ncclGroupStart());
    ASSERT_NCCL(ncclAllReduce(first, first, 1, ncclInt32, ncclSum, rank.comm, rank.stream));
    ASSERT_NCCL(ncclAllReduce(second, second, count, ncclInt32, ncclSum, rank.comm, sides.at(rank.id).stream));
    ASSERT_NCCL(ncclGroupEnd());
    EXPECT_THAT(rank.get(second + count - 1, 1), Each(2));
  });
}

TEST_P(Groups, ASimulationEstimatesAndLaunchesNothing) {
  on_ranks(2, [](Rank& rank) {
    constexpr std::size_t large = 1 << 20;
    int* data = rank.put(std::vector(large, 1));
    const auto simulate = [&](const std::vector<std::size_t>& reductions, std::size_t sent = 0) {
      ncclSimInfo_t info = NCCL_SIM_INFO_INITIALIZER;
      ncclGroupStart();
      for (const auto count : reductions) ncclAllReduce(data, data, count, ncclInt32, ncclSum, rank.comm, rank.stream);
      if (sent > 0) ncclSend(data, sent, ncclInt32, rank.next(), rank.comm, rank.stream);
      EXPECT_EQ(ncclGroupSimulateEnd(&info), ncclSuccess) << ncclGetLastError(nullptr);
      return info.estimatedTime;
    };
    if (rank.id == 0) {
      EXPECT_EQ(simulate({}), 0);
      EXPECT_GT(simulate({1}), 0);
      EXPECT_GT(simulate({large}), simulate({1}));
      EXPECT_FLOAT_EQ(simulate({large, 1}), simulate({large}) + simulate({1}));
      EXPECT_GT(simulate({}, large), simulate({}, 1));
    }
    EXPECT_THAT(rank.get(data, large), Each(1));
    EXPECT_EQ(sum_over(rank.comm, rank, 2), 4);
  });
}

TEST_F(HostGroups, ASimulationNeedsAGroupAndItsInitializer) {
  ncclSimInfo_t info{};
  EXPECT_EQ(ncclGroupSimulateEnd(&info), ncclInvalidUsage);
  for (ncclSimInfo_t* bad : {&info, static_cast<ncclSimInfo_t*>(nullptr)}) {
    ASSERT_NCCL(ncclGroupStart());
    EXPECT_EQ(ncclGroupSimulateEnd(bad), ncclInvalidArgument);
    EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage) << "the group is closed all the same";
  }
}

TEST_F(HostGroups, InitCannotShareAGroupWithTransfers) {
  on_threads(1, [](int /*rank*/, ncclComm_t comm) {
    const int input = 1;
    int output = 0;
    ncclComm_t made = nullptr;
    ASSERT_NCCL(ncclGroupStart());
    ASSERT_NCCL(ncclCommInitRank(&made, 1, unique_id(), 0));
    ASSERT_NCCL(ncclBroadcast(&input, &output, 1, ncclInt32, 0, comm, nullptr));
    EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
    EXPECT_EQ(output, 0);
    ncclResult_t state = ncclSuccess;
    ASSERT_NCCL(ncclCommGetAsyncError(made, &state));
    EXPECT_EQ(state, ncclInvalidUsage);
    ASSERT_NCCL(ncclCommAbort(made));
  });
}

TEST_F(HostGroups, CallsAndErrorsAreLogged) {
  const std::string text = log_of("COLL", [] {
    on_threads(2, [](int rank, ncclComm_t comm) {
      std::array<float, 3> data{};
      ASSERT_NCCL(ncclBcast(data.data(), 2, ncclFloat, 1, comm, nullptr));
      ASSERT_NCCL(rank == 0 ? ncclSend(data.data(), 3, ncclFloat, 1, comm, nullptr)
                            : ncclRecv(data.data(), 3, ncclFloat, 0, comm, nullptr));
      ASSERT_NCCL(ncclAllReduce(data.data(), data.data(), 3, ncclFloat, ncclMax, comm, nullptr));
    });
    EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
  });
  EXPECT_THAT(text, ContainsRegex("NCCL INFO AllReduce: opCount 1 sendbuff 0x\\w+ recvbuff 0x\\w+ count 3 datatype 7 "
                                  "op 2 root 0 comm 0x\\w+ \\[nranks=2\\] stream 0x0 commId 0x\\w+\n"));
  EXPECT_THAT(text, ContainsRegex("Send: opCount 1 [^\n]* count 3 datatype 7 op 0 root 1 "));
  EXPECT_THAT(text, ContainsRegex("WARN[^\n]*ncclGroupEnd has no matching"));
}

}  // namespace
