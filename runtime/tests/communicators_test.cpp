#include <future>
#include <utility>

#include "runtime/tests/any_backend.hpp"

namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Pair;

using Communicators = AnyBackend;
ON_ANY_BACKEND(Communicators);
using HostCommunicators = OnTheHost;

/// The rank and the number of ranks.
std::pair<int, int> place_in(ncclComm_t comm) {
  std::pair place(-1, -1);
  EXPECT_EQ(ncclCommUserRank(comm, &place.first), ncclSuccess);
  EXPECT_EQ(ncclCommCount(comm, &place.second), ncclSuccess);
  return place;
}

ncclResult_t state_of(ncclComm_t comm) {
  ncclResult_t state = ncclNumResults;
  EXPECT_EQ(ncclCommGetAsyncError(comm, &state), ncclSuccess);
  return state;
}

ncclResult_t outcome_of(ncclComm_t comm) {
  while (state_of(comm) == ncclInProgress) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return state_of(comm);
}

ncclResult_t start_init(ncclComm_t* comm, int ranks, const ncclUniqueId& id, int rank) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  return ncclCommInitRankConfig(comm, ranks, id, rank, &config);
}

TEST_P(Communicators, ASplitGoesByColorThenKeyThenRank) {
  on_ranks(6, [](Rank& rank) {
    constexpr std::array colors = {7, 0, 7, NCCL_SPLIT_NOCOLOR, 7, 0};
    constexpr std::array keys = {5, 1, -3, 0, 5, 0};
    constexpr std::array new_ranks = {1, 1, 0, -1, 2, 0};
    ncclComm_t child = rank.comm;
    ASSERT_NCCL(ncclCommSplit(rank.comm, colors.at(rank.id), keys.at(rank.id), &child, nullptr));
    rank.quiet();
    if (rank.id == 3) {
      EXPECT_EQ(child, nullptr);
    } else {
      EXPECT_THAT(place_in(child), Pair(new_ranks.at(rank.id), colors.at(rank.id) == 7 ? 3 : 2));
      EXPECT_EQ(sum_over(child, rank, 1 << rank.id), colors.at(rank.id) == 7 ? 0b010101 : 0b100010);
    }
    EXPECT_EQ(sum_over(rank.comm, rank, 1), 6);
    rank.quiet();
    ASSERT_NCCL(ncclCommDestroy(child));
  });
}

TEST_P(Communicators, AChildInheritsTheConfigAndOutlivesItsParent) {
  on_ranks(2, [](Rank& rank) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.maxCTAs = 2;
    ncclComm_t child = nullptr;
    ncclComm_t grandchild = nullptr;
    ASSERT_NCCL(ncclCommSplit(rank.comm, 0, 0, &child, &config));
    ASSERT_NCCL(ncclCommSplit(child, 0, -rank.id, &grandchild, nullptr));
    ASSERT_NCCL(ncclCommAbort(child));
    rank.quiet();
    int channels = 0;
    ASSERT_NCCL(tuttiCommMaxChannels(grandchild, &channels));
    EXPECT_EQ(channels, 2);
    EXPECT_THAT(place_in(grandchild), Pair(1 - rank.id, 2));
    EXPECT_EQ(sum_over(grandchild, rank, 4), 8);
    rank.quiet();
    ASSERT_NCCL(ncclCommDestroy(grandchild));
  });
}

TEST_P(Communicators, OnlySurvivorsShrink) {
  for (const int flags : {NCCL_SHRINK_DEFAULT, NCCL_SHRINK_ABORT}) {
    on_ranks(5, [flags](Rank& rank) {
      std::array excluded = {3, 0};
      ncclComm_t child = nullptr;
      const bool survives = rank.id != 3 && rank.id != 0;
      EXPECT_EQ(ncclCommShrink(rank.comm, excluded.data(), 2, &child, nullptr, flags),
                survives ? ncclSuccess : ncclInvalidArgument);
      rank.quiet();
      if (survives) {
        EXPECT_THAT(place_in(child), Pair(rank.id / 2, 3));
        EXPECT_EQ(sum_over(child, rank, rank.id), 7);
      }
      if (flags == NCCL_SHRINK_DEFAULT) {
        EXPECT_EQ(sum_over(rank.comm, rank, 1), 5);
      } else if (survives) {
        EXPECT_EQ(ncclBcast(nullptr, 0, ncclInt32, 0, rank.comm, rank.stream), ncclInvalidUsage);
      }
      rank.quiet();
      ASSERT_NCCL(ncclCommDestroy(child));
    });
  }
}

TEST_P(Communicators, RevokingOrShrinkingEndsACallThatWaitsForAMissingRank) {
  for (const bool revokes : {false, true}) {
    on_ranks(3, [revokes](Rank& rank) {
      ncclComm_t child = nullptr;
      if (int missing = 2; rank.id != missing) {
        int* data = rank.put(std::vector{1});
        auto stuck =
            std::async(std::launch::async, ncclAllReduce, data, data, 1, ncclInt32, ncclSum, rank.comm, rank.stream);
        stuck.wait_for(std::chrono::milliseconds(on_gpu() ? 60'000 : 100));  // On a GPU only the kernel is stuck.
        if (revokes) {
          ASSERT_NCCL(ncclCommRevoke(rank.comm, NCCL_REVOKE_DEFAULT));
          EXPECT_EQ(ncclCommRevoke(rank.comm, NCCL_REVOKE_DEFAULT), ncclInvalidArgument);
          EXPECT_EQ(ncclCommFinalize(rank.comm), ncclInvalidArgument);
        }
        ASSERT_NCCL(ncclCommShrink(rank.comm, &missing, 1, &child, nullptr, revokes ? 0 : NCCL_SHRINK_ABORT));
        EXPECT_EQ(stuck.get() == ncclSuccess, on_gpu());
        EXPECT_EQ(state_of(rank.comm), ncclSuccess);
        EXPECT_EQ(sum_over(child, rank, 3), 6);
      }
      rank.quiet();
      ASSERT_NCCL(ncclCommDestroy(child));
    });
  }
}

TEST_P(Communicators, AFinalizedOneCanOnlyBeDestroyed) {
  on_ranks(2, [](Rank& rank) {
    EXPECT_EQ(sum_over(rank.comm, rank, 1), 2);
    ASSERT_NCCL(ncclCommFinalize(rank.comm));
    EXPECT_EQ(state_of(rank.comm), ncclSuccess);
    EXPECT_EQ(ncclCommFinalize(rank.comm), ncclInvalidArgument);
    ncclComm_t child = nullptr;
    EXPECT_EQ(ncclCommSplit(rank.comm, 0, 0, &child, nullptr), ncclInvalidUsage);
    EXPECT_EQ(ncclBcast(nullptr, 0, ncclInt32, 0, rank.comm, rank.stream), ncclInvalidUsage);
    EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr("finalized"));
  });
}

TEST_P(Communicators, OneThreadDrivesNonBlockingRanksWithoutAGroup) {
  if (GetParam() == RanksAs::processes) GTEST_SKIP() << "there is one thread";
  std::array<Rank, 2> ranks = {Rank(on_gpu(), 4096, nullptr), Rank(on_gpu(), 4096, nullptr)};
  const ncclUniqueId id = unique_id();
  ASSERT_EQ(start_init(&ranks[0].comm, 2, id, 0), ncclInProgress);
  EXPECT_EQ(state_of(ranks[0].comm), ncclInProgress);
  EXPECT_EQ(ncclBcast(nullptr, 0, ncclInt32, 0, ranks[0].comm, nullptr), ncclInvalidArgument);
  ASSERT_EQ(start_init(&ranks[1].comm, 2, id, 1), ncclInProgress);
  for (Rank& rank : ranks) ASSERT_NCCL(outcome_of(rank.comm));

  std::array<ncclComm_t, 2> children{};
  ASSERT_EQ(ncclCommSplit(ranks[0].comm, 0, 1, children.data(), nullptr), ncclInProgress);
  EXPECT_EQ(state_of(ranks[0].comm), ncclInProgress);
  EXPECT_EQ(state_of(children[0]), ncclInProgress);
  ASSERT_EQ(ncclCommSplit(ranks[1].comm, 0, 0, &children[1], nullptr), ncclInProgress);
  for (Rank& rank : ranks) ASSERT_NCCL(outcome_of(rank.comm));
  EXPECT_THAT(place_in(children[0]), Pair(1, 2)) << "a child is ready when its parent is";

  const std::array data = {ranks[0].put(std::vector{1}), ranks[1].put(std::vector{2})};
  for (const int rank : {0, 1}) {
    EXPECT_EQ(ncclAllReduce(data[rank], data[rank], 1, ncclInt32, ncclSum, children[rank], ranks[rank].stream),
              on_gpu() ? ncclSuccess : ncclInProgress);
  }
  for (const int rank : {0, 1}) {
    ASSERT_NCCL(outcome_of(children[rank]));
    EXPECT_THAT(ranks[rank].get(data[rank], 1), Each(3));
  }
  for (ncclComm_t comm : {children[0], children[1], ranks[0].comm, ranks[1].comm}) {
    EXPECT_EQ(ncclCommFinalize(comm), ncclInProgress);
    ASSERT_NCCL(outcome_of(comm));
    ASSERT_NCCL(ncclCommDestroy(comm));
  }
}

TEST_F(HostCommunicators, AbortEndsAnInitOrASplitThatWaits) {
  for (const int rank : {0, 1}) {
    ncclComm_t lonely = nullptr;
    ASSERT_EQ(start_init(&lonely, 2, unique_id(), rank), ncclInProgress);
    ASSERT_NCCL(ncclCommAbort(lonely));
  }
  for (const bool child_first : {false, true}) {
    const ncclUniqueId id = unique_id();
    std::array<ncclComm_t, 2> comms{};
    for (const int rank : {0, 1}) ASSERT_EQ(start_init(&comms.at(rank), 2, id, rank), ncclInProgress);
    for (ncclComm_t comm : comms) ASSERT_NCCL(outcome_of(comm));
    ncclComm_t child = nullptr;
    ASSERT_EQ(ncclCommSplit(comms[0], 0, 0, &child, nullptr), ncclInProgress);
    ASSERT_NCCL(ncclCommAbort(child_first ? std::exchange(child, nullptr) : nullptr));
    ASSERT_NCCL(ncclCommAbort(comms[0]));
    EXPECT_TRUE(child == nullptr || state_of(child) == ncclInvalidUsage);
    ASSERT_NCCL(ncclCommAbort(child));
    ASSERT_NCCL(ncclCommAbort(comms[1]));
  }
}

TEST_F(HostCommunicators, AHelperThreadsErrorReachesTheCaller) {
  const tutti::ScopedVariable timeout("TUTTI_INIT_TIMEOUT", "1");
  ncclComm_t comm = nullptr;
  ASSERT_EQ(start_init(&comm, 2, unique_id(), 0), ncclInProgress);
  const ncclResult_t error = outcome_of(comm);
  EXPECT_NE(error, ncclSuccess);
  const std::string text = ncclGetLastError(comm);
  EXPECT_THAT(text, HasSubstr("rank 1"));
  EXPECT_EQ(std::async(std::launch::async, [] { return std::string(ncclGetLastError(nullptr)); }).get(), text);
  int ranks = 0;
  EXPECT_EQ(ncclCommCount(comm, &ranks), error);
  ASSERT_NCCL(ncclCommDestroy(comm));
}

TEST_F(HostCommunicators, AGroupFormsSplitsAndAbortsSeveralRanks) {
  std::array ids = {unique_id(), unique_id()};
  std::array<ncclComm_t, 4> comms{};
  std::array<ncclComm_t, 4> halves{};
  const auto for_each_rank = [](const std::function<ncclResult_t(int)>& call) {
    ASSERT_NCCL(ncclGroupStart());
    for (int rank = 0; rank < 4; ++rank) ASSERT_NCCL(call(rank));
    ASSERT_NCCL(ncclGroupEnd());
  };
  for_each_rank([&](int rank) { return ncclCommInitRankScalable(&comms[rank], 4, rank, 2, ids.data(), nullptr); });
  for_each_rank([&](int rank) { return ncclCommSplit(comms[rank], rank % 2, 0, &halves[rank], nullptr); });
  std::array values = {1, 2, 4, 8};
  for_each_rank([&](int rank) {
    return ncclAllReduce(&values[rank], &values[rank], 1, ncclInt32, ncclSum, halves[rank], nullptr);
  });
  EXPECT_THAT(values, testing::ElementsAre(5, 10, 5, 10));
  for_each_rank([&](int rank) { return ncclCommFinalize(halves[rank]); });
  for_each_rank([&](int rank) { return ncclCommDestroy(halves[rank]); });
  for_each_rank([&](int rank) { return ncclCommAbort(comms[rank]); });
}

TEST_F(HostCommunicators, AConfigIsReadOnlyAsFarAsItsSize) {
  const auto most_channels = [](const std::function<void(ncclConfig_t&)>& change) {
    struct {
      ncclConfig_t known = NCCL_CONFIG_INITIALIZER;
      std::array<int, 4> newer = {1, 2, 3, 4};
    } config;
    change(config.known);
    ncclComm_t comm = nullptr;
    const ncclResult_t result = ncclCommInitRankConfig(&comm, 1, unique_id(), 0, &config.known);
    EXPECT_EQ(result, comm == nullptr ? ncclInvalidArgument : ncclSuccess);
    int channels = 0;
    tuttiCommMaxChannels(comm, &channels);
    ncclCommDestroy(comm);
    return channels;
  };
  EXPECT_EQ(most_channels([](auto& config) { config.maxCTAs = 3, config.size += 16; }), 3);
  EXPECT_GT(most_channels([](auto& config) { config.maxCTAs = 3, config.size = offsetof(ncclConfig_t, minCTAs); }), 3);
  EXPECT_GT(most_channels([](auto& config) { config.minCTAs = 3; }), 3);
  EXPECT_EQ(most_channels([](auto& config) { config = {}; }), 0);
  EXPECT_EQ(most_channels([](auto& config) { config.blocking = 2; }), 0);
  EXPECT_EQ(most_channels([](auto& config) { config.minCTAs = 4, config.maxCTAs = 3; }), 0);
}

TEST_F(HostCommunicators, BadArgumentsLeaveNoHandle) {
  on_threads(2, [](int rank, ncclComm_t comm) {
    ncclComm_t made = comm;
    ncclUniqueId id{};
    int other = 1 - rank;
    int absent = 2;
    EXPECT_EQ(ncclCommInitRank(&made, 65'536, id, 0), ncclInvalidArgument);
    EXPECT_EQ(made, nullptr);
    EXPECT_EQ(ncclCommInitRankScalable(&made, 1, 0, 2, &id, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclCommInitRankScalable(&made, 1, 0, 1, nullptr, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclCommSplit(comm, 0, 0, nullptr, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclCommSplit(nullptr, 0, 0, &made, nullptr), ncclInvalidArgument);
    EXPECT_EQ(ncclCommShrink(comm, &absent, 1, &made, nullptr, NCCL_SHRINK_ABORT), ncclInvalidArgument);
    EXPECT_EQ(ncclCommShrink(comm, &other, 0, &made, nullptr, NCCL_SHRINK_ABORT), ncclInvalidArgument);
    EXPECT_EQ(ncclCommShrink(comm, &other, 1, &made, nullptr, 2), ncclInvalidArgument);
    EXPECT_EQ(ncclCommRevoke(comm, 1), ncclInvalidArgument);
    EXPECT_EQ(made, nullptr);
    EXPECT_EQ(ncclBcast(&other, 1, ncclInt32, 0, comm, nullptr), ncclSuccess);
  });
}

}  // namespace
