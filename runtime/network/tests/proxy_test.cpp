#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "runtime/error.hpp"
#include "runtime/network/tests/mailbox_user.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Address = std::vector<std::byte>;

constexpr std::uint64_t secret = 0x5ec2e7;
const std::atomic<bool> never = false;

class Proxies : public testing::Test {
 protected:
  void make(int ranks, const std::optional<std::string>& nic = {}) {
    for (int rank = 0; rank < ranks; ++rank) add(test_shape(), nic);
  }

  void add(const MailboxShape& shape, const std::optional<std::string>& nic = {}) {
    addresses.push_back(proxies.emplace_back(std::make_unique<Proxy>(shape, nic))->address());
  }

  void start(int ranks, const std::optional<std::string>& nic = {}) {
    make(ranks - static_cast<int>(proxies.size()), nic);
    for (int rank = 0; rank < ranks; ++rank) proxies[rank]->start(rank, addresses, secret);
  }

  FifoUser fifo(int rank, int peer, std::uint32_t index = 0) { return {*proxies[rank], peer, index}; }

  void pass_one_message() {
    fifo(0, 1).send(large_slot);
    fifo(1, 0).receive(large_slot);
  }

  /// Rank 1 runs `body` in a process of its own, and then waits to be killed.
  template <class Body>
  pid_t start_with_child(Body body) {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), 0);
    const pid_t child = fork();
    const int rank = child == 0 ? 1 : 0;
    make(1);
    EXPECT_GT(write(ends[rank], addresses[0].data(), addresses[0].size()), 0);
    Address other(1 << 16);
    other.resize(read(ends[rank], other.data(), other.size()));
    for (const int end : ends) close(end);
    proxies[0]->start(rank, rank == 0 ? std::vector<Address>{{}, other} : std::vector<Address>{other, {}}, secret);
    if (child != 0) return child;
    alarm(120);
    body(FifoUser(*proxies[0], 0, 0));
    for (;;) pause();
  }

  static void kill_child(pid_t child) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }

  ScopedVariable loopback{"NCCL_SOCKET_IFNAME", "=lo"};
  std::vector<std::unique_ptr<Proxy>> proxies;
  std::vector<Address> addresses;
};

TEST_F(Proxies, MailboxesAreAlignedZeroAndStable) {
  start(2);
  const kernels::Mailboxes boxes = proxies[0]->mailboxes(1);
  for (std::byte* box : {boxes.incoming, boxes.outgoing}) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(box) % sysconf(_SC_PAGESIZE), 0);
    EXPECT_EQ(std::count(box, box + test_shape().bytes, std::byte{0}), test_shape().bytes);
  }
  EXPECT_EQ(proxies[0]->mailboxes(1).incoming, boxes.incoming);
  EXPECT_THROW(proxies[0]->mailboxes(2), RuntimeError);
}

TEST_F(Proxies, KeepsOrderWhileSlotsAreReusedAtEverySize) {
  start(2);
  const std::array<std::uint32_t, 7> sizes = {large_slot, 0, 1, 8191, large_slot - 3, 70'000, 64};
  const std::jthread sender([&, user = fifo(0, 1)]() mutable {
    for (int message = 0; message < 70; ++message) user.send(sizes[message % sizes.size()]);
  });
  FifoUser user = fifo(1, 0);
  for (int message = 0; message < 70; ++message) ASSERT_NO_FATAL_FAILURE(user.receive(sizes[message % sizes.size()]));
}

TEST_F(Proxies, CarriesEveryFifoBetweenAllPairs) {
  start(3);
  std::vector<FifoUser> users;
  for (int rank = 0; rank < 3; ++rank) {
    for (const int peer : {(rank + 1) % 3, (rank + 2) % 3}) {
      for (std::uint32_t index = 0; index < all_fifos; ++index) users.push_back(fifo(rank, peer, index));
    }
  }
  for (std::uint32_t round = 0; round < 5; ++round) {
    for (FifoUser& user : users) ASSERT_NO_FATAL_FAILURE(user.send(small_slot - round));
    for (FifoUser& user : users) ASSERT_NO_FATAL_FAILURE(user.receive(small_slot - round));
  }
}

TEST_F(Proxies, HoldsMessagesForARankThatStartsLate) {
  make(2);
  proxies[0]->start(0, addresses, secret);
  fifo(0, 1).send(large_slot);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  proxies[1]->start(1, addresses, secret);
  fifo(1, 0).receive(large_slot);
}

TEST_F(Proxies, ARankThatEndsFirstLosesNothingAndIsNoFailure) {
  start(2);
  FifoUser sender = fifo(0, 1);
  for (const std::uint32_t bytes : {large_slot, 5U}) sender.send(bytes);
  proxies[0]->flush(never);
  proxies[0].reset();

  FifoUser receiver = fifo(1, 0);  // The first arrival has made this mailbox.
  EXPECT_TRUE(receiver.has_message());
  for (const std::uint32_t bytes : {large_slot, 5U}) receiver.receive(bytes);
  proxies[1]->flush(never);
  EXPECT_EQ(proxies[1]->failed_peer(), std::nullopt);
}

TEST_F(Proxies, AMessageForARankThatHasEndedIsAFailure) {
  start(2);
  pass_one_message();
  proxies[0]->flush(never);
  proxies[0].reset();
  fifo(1, 0, 1).send(8);
  EXPECT_TRUE(eventually([&] { return proxies[1]->failed_peer() == 0; }));
}

TEST_F(Proxies, ReportsAKilledPeerThatOwesCredit) {
  const pid_t child = start_with_child([](FifoUser user) { user.receive(8); });
  FifoUser user = fifo(0, 1);
  user.send(8);
  EXPECT_TRUE(eventually([&] { return user.credits() == 1; }));
  user.send(large_slot);
  EXPECT_EQ(proxies[0]->failed_peer(), std::nullopt);
  kill_child(child);
  EXPECT_TRUE(eventually([&] { return proxies[0]->failed_peer() == 1; }));
  proxies[0]->flush(never);
}

TEST_F(Proxies, ReportsAKilledPeerThatOnlySent) {
  const pid_t child = start_with_child([](FifoUser user) { user.send(8); });
  fifo(0, 1).receive(8);
  kill_child(child);
  EXPECT_TRUE(eventually([&] { return proxies[0]->failed_peer() == 1; }));
}

TEST_F(Proxies, ReportsAPeerThatWasGoneBeforeTheFirstMessage) {
  start(2);
  proxies[1].reset();
  fifo(0, 1).send(8);
  EXPECT_TRUE(eventually([&] { return proxies[0]->failed_peer() == 1; }));
}

TEST_F(Proxies, ASilentPeerHoldsUpNeitherACancelledFlushNorDestruction) {
  make(2);
  proxies[0]->start(0, addresses, secret);
  fifo(0, 1).send(large_slot);
  std::atomic<bool> cancel = false;
  std::jthread flusher([&] {
    proxies[0]->flush(cancel);
    EXPECT_TRUE(cancel);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  cancel = true;
  flusher.join();
  proxies[0].reset();
}

TEST_F(Proxies, DropsMessagesWithAnotherSecretOrOutOfBounds) {
  const MailboxShape larger = test_shape(2 * small_slot, all_fifos);
  make(2);
  add(larger);
  for (const int rank : {0, 1, 2}) proxies[rank]->start(rank, addresses, rank == 1 ? secret + 1 : secret);
  fifo(1, 0).send(8);
  FifoUser(*proxies[2], 0, large_fifos, larger).send(small_slot + 1);
  FifoUser(*proxies[2], 0, all_fifos, larger).send(8);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  fifo(2, 0).send(8);
  fifo(0, 2).receive(8);
  EXPECT_FALSE(fifo(0, 1).has_message());
  EXPECT_FALSE(fifo(0, 2, large_fifos).has_message());
  EXPECT_FALSE(FifoUser(*proxies[0], 2, all_fifos, larger).has_message());
}

TEST_F(Proxies, LeavesNoDescriptorOrThread) {
  const auto count = [](const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); };
  const auto cycle = [&](bool orderly) {
    start(2);
    pass_one_message();
    fifo(0, 1, 1).send(large_slot);
    if (orderly) proxies[0]->flush(never);
    proxies.clear();
    addresses.clear();
  };
  cycle(true);
  const auto descriptors = count("/proc/self/fd");
  const auto threads = count("/proc/self/task");
  for (int round = 0; round < 10; ++round) cycle(round % 2 == 0);
  EXPECT_EQ(count("/proc/self/fd"), descriptors);
  EXPECT_TRUE(eventually([&] { return count("/proc/self/task") <= threads; }));
}

TEST_F(Proxies, LeavesSignalsCodeAndEnvironmentAlone) {
  const auto snapshot = [] {
    std::vector<std::string> facts;
    for (char** entry = environ; *entry != nullptr; ++entry) facts.emplace_back(*entry);
    for (int number = 1; number < SIGRTMIN; ++number) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      facts.push_back(fmt::format("{} {}", number, reinterpret_cast<void*>(action.sa_handler)));
    }
    facts.emplace_back(reinterpret_cast<const char*>(&mmap), 16);
    facts.emplace_back(reinterpret_cast<const char*>(&munmap), 16);
    return facts;
  };
  const std::vector<std::string> before = snapshot();
  start(2);
  pass_one_message();
  EXPECT_TRUE(snapshot() == before);
}

TEST_F(Proxies, UsesANicThatPassesItsTrialAndWarnsOfOneThatFails) {
  testing::internal::CaptureStderr();
  testing::internal::CaptureStdout();
  add(test_shape(), "lo");
  start(2, "absent_0");
  pass_one_message();
  const std::string printed = testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout();
  EXPECT_THAT(printed, HasSubstr("The NIC absent_0:1 is left out"));
  EXPECT_THAT(printed, testing::Not(HasSubstr("The NIC lo")));
}

TEST_F(Proxies, NamesTheVariableThatAdmitsNoDevice) {
  {
    const ScopedVariable devices("UCX_NET_DEVICES", "absent0");
    EXPECT_THAT([&] { make(1); }, ThrowsMessage<RuntimeError>(HasSubstr("absent0")));
  }
  const ScopedVariable interface("NCCL_SOCKET_IFNAME", "absent");
  EXPECT_THAT([&] { make(1); }, ThrowsMessage<RuntimeError>(HasSubstr("NCCL_SOCKET_IFNAME")));
}

}  // namespace
}  // namespace tutti
