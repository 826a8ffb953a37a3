// A line's stamp comes round again. In each test a receiver then comes early, to where only an old message lies.
#include <gmock/gmock.h>

#include "runtime/tests/ranks.hpp"

namespace {

/// One thread drives both ranks of the host backend, since a short message is sent without waiting.
class OldLines : public testing::Test {
 protected:
  using Step = std::function<ncclResult_t(int rank, int sender, std::vector<int>& data)>;

  void SetUp() override {
    setenv("TUTTI_BACKEND", "host", 1);
    ASSERT_NCCL(ncclCommInitAll(comms.data(), 2, nullptr));
  }
  void TearDown() override {
    for (ncclComm_t comm : comms) ncclCommDestroy(comm);
  }

  /// Rank 0 sends `first` ints, then `sender` makes `calls` - 1 calls with `later`, and then rank 0 sends again.
  static void go_round(const Step& step, int calls, std::size_t first, int sender, std::size_t later) {
    std::vector<int> sent(first, 1);
    std::vector<int> received(first);
    ASSERT_NCCL(step(0, 0, sent));
    ASSERT_NCCL(step(1, 0, received));
    std::vector<int> filler(later);
    for (int call = 1; call < calls; ++call) {
      ASSERT_NCCL(step(sender, sender, filler));
      ASSERT_NCCL(step(1 - sender, sender, filler));
    }
    std::ranges::fill(sent, 2);
    std::thread receiver([&] { EXPECT_EQ(step(1, 0, received), ncclSuccess); });
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_EQ(step(0, 0, sent), ncclSuccess);
    receiver.join();
    EXPECT_EQ(received, sent);
  }

  std::array<ncclComm_t, 2> comms{};
};

TEST_F(OldLines, DoNotPassForNewOnesInARing) {
  for (ncclComm_t comm : comms) ASSERT_NCCL(tuttiCommForce(comm, {"one_shot", "ll", 1}));
  const Step broadcast = [&](int rank, int root, std::vector<int>& data) {
    return ncclBcast(data.data(), data.size(), ncclInt32, root, comms.at(rank), nullptr);
  };
  // The ring holds 32 such calls, and a stamp returns after 2^14 laps.
  go_round(broadcast, 32 << 14, 1024, 1, 1024);
}

TEST_F(OldLines, DoNotPassForNewOnesInASlot) {
  const Step transfer = [&](int rank, int sender, std::vector<int>& data) {
    return rank == sender ? ncclSend(data.data(), data.size(), ncclInt32, 1 - rank, comms.at(rank), nullptr)
                          : ncclRecv(data.data(), data.size(), ncclInt32, sender, comms.at(rank), nullptr);
  };
  go_round(transfer, 1 << 15, 50, 0, 1000);  // The longer messages leave the lines alone.
}

}  // namespace
