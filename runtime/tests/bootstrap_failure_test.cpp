#include <bit>
#include <future>

#include "runtime/bootstrap/switchboard.hpp"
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

class Death : public Meeting, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(AtTheRootInsideAndAtALeaf, Death, testing::Values(0, 1, 4));

TEST_P(Death, IsNoticedByTheSurvivorsWhoThenShrink) {
  const int victim = GetParam();
  std::vector<int> survivors = up_to(5);
  std::erase(survivors, victim);
  in_processes(5, [&](const ncclUniqueId& id, int rank) {
    Bootstrap bootstrap(id, 5, rank);
    if (rank == victim) _exit(0);
    EXPECT_THAT(error_of([&] { bootstrap.barrier(); }),
                is_error(ncclRemoteError, fmt::format("rank {} failed", victim)));
    bootstrap.cancel();
    EXPECT_EQ(bootstrap.subgroup(survivors)->all_gather(rank), survivors);
  });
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

TEST_F(Meeting, ACheckInForNoSeatIsRefused) {
  struct Claim {
    int rank, ranks, id, ids;
  };
  for (const Claim claim : {Claim{0, 2, 0, 0}, {2, 2, 0, 1}, {-1, 1, 0, 1}, {0, 2, 1, 2}, {0, INT32_MAX, 0, 1}}) {
    const auto invitation = std::bit_cast<meeting::Invitation>(make_unique_id());
    const auto board = meeting::shared_switchboard();
    const meeting::Message request =
        meeting::packed(meeting::Request{invitation.key, 0, meeting::Purpose::check_in, claim.rank},
                        meeting::CheckIn{{}, claim.ranks, claim.ids, claim.id, 60});
    const auto reply = std::make_shared<std::promise<meeting::SharedMessage>>();
    auto answered = reply->get_future();
    board->post([switchboard = board.get(), invitation, request, reply] {
      const auto call = std::make_shared<meeting::Pending>();
      *call = switchboard->call({"the rendezvous", invitation.address, std::chrono::seconds(60), {}}, request,
                                [call, reply](meeting::SharedMessage answer) {
                                  call->reset();
                                  reply->set_value(std::move(answer));
                                });
    });
    EXPECT_THAT(error_of([&] { meeting::body_of(*answered.get()); }), is_error(ncclInvalidUsage, "which cannot be"));
  }
}

TEST_F(Meeting, ASenselessReplyIsAnErrorAndNoHang) {
  struct Mumbler final : meeting::Desk {
    void serve(const meeting::Request& /*request*/, meeting::Message /*body*/,
               const std::shared_ptr<meeting::Visit>& visit) override {
      visit->answer(meeting::reply_of(ncclSuccess, body));
    }
    meeting::Message body;
  };
  const auto board = meeting::shared_switchboard();
  // No neighbour, part of one, and one who then answers a watch with a success.
  for (const meeting::Message& body :
       {meeting::Message(), meeting::Message(5), meeting::packed(1, meeting::Contact{board->address()})}) {
    const meeting::Invitation invitation{.key = {{1, 2}, 3 + body.size()}, .address = board->address()};
    const auto desk = std::make_shared<Mumbler>();
    desk->body = body;
    board->post([switchboard = board.get(), invitation, desk] { switchboard->open(invitation.key, desk); });
    EXPECT_THAT(error_of([&] { return Bootstrap(std::bit_cast<ncclUniqueId>(invitation), 2, 0); }),
                is_error(ncclInternalError));
  }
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
