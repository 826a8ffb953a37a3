#include <gmock/gmock.h>

#include <random>

#include "runtime/tests/ranks.hpp"

namespace {

using testing::Each;
using testing::HasSubstr;

using HostApi = OnTheHost;

void sum_of_ranks(int rank, ncclComm_t comm) {
  int ranks = 0;
  ASSERT_NCCL(ncclCommCount(comm, &ranks));
  for (const std::size_t count : {1, 1001, 300'007}) {
    std::vector<int> data(count, rank + 1);
    ASSERT_NCCL(ncclAllReduce(data.data(), data.data(), count, ncclInt32, ncclSum, comm, nullptr));
    ASSERT_EQ(data, std::vector<int>(count, ranks * (ranks + 1) / 2));
  }
}

TEST_F(HostApi, RanksMayBeProcesses) {
  on_processes(3, sum_of_ranks);
}

TEST_F(HostApi, OneThreadDrivesSeveralRanksInAGroup) {
  std::vector<ncclComm_t> comms(3);
  ASSERT_NCCL(ncclCommInitAll(comms.data(), 3, nullptr));
  std::vector<float> values = {1, 2, 4};
  ASSERT_NCCL(ncclGroupStart());
  for (int rank = 0; rank < 3; ++rank) {
    ASSERT_NCCL(ncclGroupStart());
    ASSERT_NCCL(ncclReduce(&values[rank], &values[rank], 1, ncclFloat, ncclSum, 1, comms[rank], nullptr));
    ASSERT_NCCL(ncclBcast(&values[rank], 1, ncclFloat, 1, comms[rank], nullptr));
    ASSERT_NCCL(ncclGroupEnd());
  }
  EXPECT_EQ(values[0], 1) << "only the outermost end runs the calls";
  ASSERT_NCCL(ncclGroupEnd());
  EXPECT_THAT(values, Each(7));
  for (ncclComm_t comm : comms) ASSERT_NCCL(ncclCommDestroy(comm));
}

TEST_F(HostApi, ARefusedCallCancelsItsGroupAndADestroyWaitsForIt) {
  std::vector<ncclComm_t> comms(2);
  ASSERT_NCCL(ncclCommInitAll(comms.data(), 2, nullptr));
  std::vector<float> values = {1, 2};
  const auto start_sum = [&] {
    ASSERT_NCCL(ncclGroupStart());
    for (const int rank : {0, 1}) {
      ASSERT_NCCL(tuttiCommForce(comms[rank], {"tree", nullptr, 0}));
      ASSERT_NCCL(ncclAllReduce(&values[rank], &values[rank], 1, ncclFloat, ncclSum, comms[rank], nullptr));
    }
  };
  start_sum();
  EXPECT_EQ(ncclAllGather(values.data(), values.data(), 1, ncclFloat, comms[0], nullptr), ncclInvalidUsage);
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
  EXPECT_THAT(values, testing::ElementsAre(1, 2));

  start_sum();
  for (ncclComm_t comm : comms) ASSERT_NCCL(ncclCommDestroy(comm));
  ASSERT_NCCL(ncclGroupEnd());
  EXPECT_THAT(values, Each(3));
}

TEST_F(HostApi, ARankThatOnlySentLearnsOfADisagreementAtItsNextCall) {
  std::vector<ncclComm_t> comms(2);
  ASSERT_NCCL(ncclCommInitAll(comms.data(), 2, nullptr));
  std::vector<int> data(8);
  ASSERT_NCCL(ncclBcast(data.data(), 4, ncclInt32, 0, comms[0], nullptr));
  EXPECT_EQ(ncclBcast(data.data(), 8, ncclInt32, 0, comms[1], nullptr), ncclInvalidUsage);
  EXPECT_EQ(ncclBcast(data.data(), 4, ncclInt32, 0, comms[0], nullptr), ncclInvalidUsage);
  for (ncclComm_t comm : comms) ASSERT_NCCL(ncclCommDestroy(comm));
}

TEST_F(HostApi, RanksThatAllOnlySentLearnOfADisagreementWhenTheyNextReceive) {
  on_threads(2, [](int rank, ncclComm_t comm) {
    int value = rank;
    const ncclResult_t first = ncclBcast(&value, 1, ncclInt32, rank, comm, nullptr);
    EXPECT_THAT(first, testing::AnyOf(ncclSuccess, ncclInvalidUsage));
    EXPECT_EQ(ncclAllReduce(&value, &value, 1, ncclInt32, ncclSum, comm, nullptr), ncclInvalidUsage);
  });
}

TEST_F(HostApi, ADirectCallAndAStagedOneDisagree) {
  for (const bool root_is_direct : {false, true}) {
    on_threads(2, [&](int rank, ncclComm_t comm) {
      ASSERT_NCCL(tuttiCommForce(comm, {"one_shot", "simple", 1}));
      std::vector<int> data((rank == 0) == root_is_direct ? 100'000 : 100);
      const ncclResult_t result = ncclBcast(data.data(), data.size(), ncclInt32, 0, comm, nullptr);
      if (rank == 0 && !root_is_direct) return;  // It only sends, and may have finished.
      EXPECT_EQ(result, ncclInvalidUsage);
    });
  }
}

TEST_F(HostApi, BadArgumentsAreRefusedAndChangeNothing) {
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
  ncclComm_t none = nullptr;
  EXPECT_EQ(ncclCommInitRank(&none, 2, {}, 0), ncclInvalidArgument);
  EXPECT_EQ(ncclCommInitAll(&none, 0, nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclCommDestroy(none), ncclSuccess);
  on_threads(2, [](int rank, ncclComm_t comm) {
    float x = 1;
    EXPECT_EQ(ncclAllReduce(&x, &x, 1, ncclFloat, ncclSum, nullptr, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclAllReduce(nullptr, &x, 1, ncclFloat, ncclSum, comm, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclAllReduce(&x, &x, 1, ncclNumTypes, ncclSum, comm, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclAllReduce(&x, &x, 1, ncclFloat, ncclNumOps, comm, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclAllReduce(&x, &x, SIZE_MAX, ncclFloat, ncclSum, comm, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclBcast(reinterpret_cast<char*>(&x) + 1, 1, ncclHalf, 0, comm, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclBcast(&x, 1, ncclFloat, 2, comm, nullptr), ncclInvalidArgument);
    EXPECT_THAT(ncclGetLastError(comm), HasSubstr("root 2"));
    EXPECT_EQ(ncclAllReduce(nullptr, nullptr, 0, ncclFloat, ncclSum, comm, nullptr), ncclSuccess);

    EXPECT_EQ(tuttiCommForce(comm, {"rink", nullptr, 0}), ncclInvalidUsage);
    ASSERT_NCCL(tuttiCommForce(comm, {"tree", nullptr, 0}));
    EXPECT_EQ(ncclAllGather(&x, &x, 1, ncclFloat, comm, nullptr), ncclInvalidUsage);
    sum_of_ranks(rank, comm);
  });
}

TEST_F(HostApi, OnlyTheRootNeedsItsRootOnlyBuffer) {
  on_threads(3, [](int rank, ncclComm_t comm) {
    const int one = 1;
    int total = 0;
    int copy = 0;
    ASSERT_NCCL(ncclReduce(&one, rank == 2 ? &total : nullptr, 1, ncclInt32, ncclSum, 2, comm, nullptr));
    ASSERT_NCCL(ncclBroadcast(rank == 2 ? &total : nullptr, &copy, 1, ncclInt32, 2, comm, nullptr));
    EXPECT_EQ(copy, 3);
  });
}

TEST_F(HostApi, AllRanksGetTheSameBitsFromInexactData) {
  for (const char* algorithm : {"one_shot", "two_shot", "ring", "tree"}) {
    std::vector<std::vector<float>> data(5, std::vector<float>(999));
    on_threads(5, [&](int rank, ncclComm_t comm) {
      std::mt19937 random(rank);
      for (float& value : data[rank]) value = std::normal_distribution<float>()(random);
      ASSERT_NCCL(tuttiCommForce(comm, {algorithm, nullptr, 0}));
      ASSERT_NCCL(ncclAllReduce(data[rank].data(), data[rank].data(), 999, ncclFloat, ncclAvg, comm, nullptr));
    });
    EXPECT_THAT(data, Each(data.front())) << algorithm;
  }
}

TEST_F(HostApi, RanksThatDisagreeAllGetAnError) {
  for (const char* protocol : {"ll", "simple"}) {
    for (const bool on_count : {false, true}) {
      on_threads(3, [&](int rank, ncclComm_t comm) {
        ASSERT_NCCL(tuttiCommForce(comm, {"ring", protocol, 1}));
        std::vector<float> data(1024);
        const std::size_t count = rank == 2 && on_count ? 1000 : 1024;
        const ncclDataType_t type = rank == 2 && !on_count ? ncclInt32 : ncclFloat;
        EXPECT_EQ(ncclAllReduce(data.data(), data.data(), count, type, ncclSum, comm, nullptr), ncclInvalidUsage);
        EXPECT_THAT(ncclGetLastError(comm), testing::ContainsRegex("ranks disagree on the .* rank 2 \\("));
        ncclResult_t error = ncclSuccess;
        ASSERT_NCCL(ncclCommGetAsyncError(comm, &error));
        EXPECT_EQ(error, ncclInvalidUsage);
      });
    }
  }
}

TEST_F(HostApi, AbortEndsACallThatWaitsForAMissingRank) {
  std::vector<ncclComm_t> comms(2);
  ASSERT_NCCL(ncclCommInitAll(comms.data(), 2, nullptr));
  std::thread stuck([&] {
    std::vector<int> data(2, 1);
    ASSERT_NCCL(ncclGroupStart());
    ASSERT_NCCL(ncclBcast(data.data(), 2, ncclInt32, 0, comms[0], nullptr));
    ASSERT_NCCL(ncclAllReduce(data.data(), data.data(), 2, ncclInt32, ncclSum, comms[0], nullptr));
    EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
    EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr("aborted"));
  });
  std::vector<int> data(2);
  ASSERT_NCCL(ncclBcast(data.data(), 2, ncclInt32, 0, comms[1], nullptr));
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  ASSERT_NCCL(ncclCommAbort(comms[0]));
  stuck.join();
  ASSERT_NCCL(ncclCommAbort(comms[1]));
}

TEST_F(HostApi, AMissingRankIsNamedAfterTheTimeout) {
  setenv("TUTTI_INIT_TIMEOUT", "1", 1);
  ncclUniqueId id;
  ASSERT_NCCL(ncclGetUniqueId(&id));
  ncclComm_t comm = nullptr;
  EXPECT_EQ(ncclCommInitRank(&comm, 3, id, 0), ncclSystemError);
  EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr("for rank 1, 2 to join"));
  unsetenv("TUTTI_INIT_TIMEOUT");
}

TEST_F(HostApi, RanksThatCountDifferentlyBothFail) {
  ncclUniqueId id;
  ASSERT_NCCL(ncclGetUniqueId(&id));
  std::vector<ncclComm_t> comms(2);
  const std::jthread other([&] { EXPECT_EQ(ncclCommInitRank(&comms[1], 3, id, 1), ncclRemoteError); });
  EXPECT_EQ(ncclCommInitRank(comms.data(), 2, id, 0), ncclInvalidUsage);
  EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr("rank 1 expects 3 ranks"));
}

}  // namespace
