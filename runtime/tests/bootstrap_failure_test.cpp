#include <list>

#include "runtime/tests/meeting.hpp"

// An error that came only at the timeout would be ncclSystemError, so ncclRemoteError shows that it was prompt.
namespace tutti {
namespace {

Cancel new_flag() {
  return std::make_shared<std::atomic<bool>>(false);
}

TEST_F(Meeting, ARankThatDestroysItsBootstrapFailsAllOthers) {
  for (const int leaver : {0, 2, 6}) {
    auto all = meet(7);
    in_parallel(7, [&](int rank) {
      if (rank == leaver) return all[rank].reset();
      EXPECT_THAT(error_of([&] { all[rank]->barrier(); }),
                  is_error(ncclRemoteError, fmt::format("rank {} failed or left", leaver)));
    });
  }
}

TEST_F(Meeting, SurvivorsNoticeADeathAndShrink) {
  for (const int victim : {0, 1, 4}) {
    const ncclUniqueId id = make_unique_id();
    std::vector<int> survivors = up_to(5);
    std::erase(survivors, victim);
    std::list<Child> children;
    for (int rank = 0; rank < 5; ++rank) {
      children.emplace_back([&] {
        Bootstrap bootstrap(id, 5, rank);
        if (rank == victim) _exit(0);
        EXPECT_THAT(error_of([&] { bootstrap.barrier(); }),
                    is_error(ncclRemoteError, fmt::format("rank {} failed", victim)));
        bootstrap.cancel();
        EXPECT_EQ(bootstrap.subgroup(survivors)->all_gather(rank), survivors);
      });
    }
  }
}

TEST_F(Meeting, AMemberThatLeavesInsteadOfEnteringASubgroupFailsIt) {
  for (const int leaver : {0, 2}) {
    auto all = meet(3);
    in_parallel(3, [&](int rank) {
      if (rank == leaver) return all[rank].reset();
      EXPECT_THAT(error_of([&] { all[rank]->subgroup(up_to(3)); }), is_error(ncclRemoteError, "failed or left"));
    });
  }
}

TEST_F(Meeting, ACancelledRankStopsWaitingAndTellsTheOthers) {
  const auto all = meet(4);
  in_parallel(4, [&](int rank) {
    if (rank == 3) return all[1]->cancel();  // And never enters the barrier that rank 1 waits in.
    EXPECT_THAT(error_of([&] { all[rank]->barrier(); }),
                is_error(rank == 1 ? ncclInvalidUsage : ncclRemoteError, "aborted"));
  });
}

TEST_F(Meeting, TheFlagInterruptsTheWaitForASubgroup) {
  const auto all = meet(2);
  const Cancel flag = new_flag();
  const std::jthread aborter([&] { *flag = true; });
  EXPECT_THAT(error_of([&] { all[0]->subgroup(up_to(2), flag); }), is_error(ncclInvalidUsage, "aborted"));
}

TEST_F(Meeting, ARankThatGivesUpAtTheRendezvousFailsThoseThatWait) {
  const ncclUniqueId id = make_unique_id();
  const Cancel flag = new_flag();
  in_parallel(3, [&](int rank) {
    if (rank == 2) {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));  // Nothing shows that the others have checked in.
      *flag = true;
      return;
    }
    EXPECT_THAT(error_of([&] { return Bootstrap(id, 3, rank, rank == 1 ? flag : nullptr); }),
                rank == 1 ? is_error(ncclInvalidUsage, "aborted") : is_error(ncclRemoteError, "failed or left"));
  });
}

TEST_F(Meeting, TheTimeoutNamesTheMissingRanks) {
  timeout.set("1");
  const ncclUniqueId id = make_unique_id();
  in_parallel(2, [&](int index) {
    EXPECT_THAT(error_of([&] { return Bootstrap(id, 5, 3 * index); }),
                is_error(ncclSystemError, "TUTTI_INIT_TIMEOUT", "rank 1, 2, 4 to join"));
  });
}

TEST_F(Meeting, ARankThatStaysOutOfAGatherIsNamedOnAllOthers) {
  timeout.set("2");
  const auto all = meet(7);
  in_parallel(
      6, [&](int rank) { EXPECT_THAT(error_of([&] { all[rank]->barrier(); }), is_error(ncclSystemError, "rank 6 ")); });
}

TEST_F(Meeting, TwoCallersCannotShareARank) {
  const ncclUniqueId id = make_unique_id();
  in_parallel(2, [&](int) {
    EXPECT_THAT(error_of([&] { return Bootstrap(id, 2, 1); }).second, testing::HasSubstr("both claim to be rank 1"));
  });
}

TEST_F(Meeting, BadArgumentsAreRefused) {
  const ncclUniqueId id = make_unique_id();
  Bootstrap alone(id, 1, 0);
  EXPECT_THAT(error_of([&] { return Bootstrap(id, 1, 0); }), is_error(ncclRemoteError, "serves one communicator"));
  EXPECT_THAT(error_of([&] { return Bootstrap(id, 2, 2); }), is_error(ncclInvalidArgument, "no rank 2"));
  EXPECT_THAT(error_of([] { return Bootstrap(ncclUniqueId{}, 1, 0); }), is_error(ncclInvalidArgument, "unique id"));
  for (const std::vector<int>& members : {std::vector<int>{}, {0, 0}, {0, 1}}) {
    EXPECT_THAT(error_of([&] { alone.subgroup(members); }), is_error(ncclInvalidArgument));
  }
}

}  // namespace
}  // namespace tutti
