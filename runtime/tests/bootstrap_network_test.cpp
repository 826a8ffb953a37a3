#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <bit>
#include <list>

#include "runtime/bootstrap/interfaces.hpp"
#include "runtime/tests/meeting.hpp"

namespace tutti {
namespace {

using namespace testing;
using namespace meeting;

/// An IPv4 socket on loopback.
class Socket {
 public:
  Socket() = default;
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  /// Takes a port, which then refuses connections.
  [[nodiscard]] std::uint16_t reserve() const {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(descriptor_, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
  }
  /// Takes a port that accepts connections and never answers.
  [[nodiscard]] std::uint16_t listen_silently() const {
    const std::uint16_t port = reserve();
    listen(descriptor_, SOMAXCONN);
    return port;
  }
  void say(std::uint16_t port, const Message& message) const {
    const sockaddr_in address = loopback(port);
    ASSERT_EQ(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    send(descriptor_, message.data(), message.size(), MSG_NOSIGNAL);
  }
  void bring_up_loopback() const {
    ifreq request{};
    std::strcpy(request.ifr_name, "lo");
    request.ifr_flags = IFF_UP;
    ASSERT_EQ(ioctl(descriptor_, SIOCSIFFLAGS, &request), 0);
  }

 private:
  static sockaddr_in loopback(std::uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

  int descriptor_ = socket(AF_INET, SOCK_STREAM, 0);
};

ncclUniqueId with_doors(Invitation invitation, const std::array<Door, 4>& doors) {
  invitation.address.doors = doors;
  return std::bit_cast<ncclUniqueId>(invitation);
}

Invitation new_invitation() {
  return std::bit_cast<Invitation>(make_unique_id());
}

TEST_F(Meeting, StrangersNeitherJoinNorStallAJob) {
  const Invitation invitation = new_invitation();
  const std::uint16_t port = invitation.address.doors[0].port;
  const std::uint64_t knock = invitation.address.knock;
  const std::vector<Message> sayings = {{}, Message(1), Message(5000, std::byte{0xff}), packed(knock + 1)};
  const auto before = open_descriptors();
  std::list<Socket> crowd;
  const auto flood = [&] {
    for (int index = 0; index < 300; ++index) crowd.emplace_back().say(port, sayings[index % sayings.size()]);
  };
  flood();
  crowd.emplace_back().say(port, packed(knock, ~std::uint64_t{0}));
  crowd.emplace_back().say(port, packed(knock, std::uint64_t{8}, knock));

  Invitation guessed = invitation;
  guessed.key.secret[1] ^= 1;
  EXPECT_THAT(error_of([&] { return Bootstrap(std::bit_cast<ncclUniqueId>(guessed), 3, 1); }),
              is_error(ncclRemoteError));

  const auto all = meet(3, std::bit_cast<ncclUniqueId>(invitation));
  in_parallel(4, [&](int rank) {
    if (rank == 3) return flood();
    for (int round = 0; round < 20; ++round) expect_everyone(*all[rank]);
  });
  EXPECT_LT(open_descriptors() - before - std::ssize(crowd), 100);
}

TEST_F(Meeting, AddressesThatRefuseOrStaySilentOrBelongToOthersArePassedOver) {
  interface.set("=lo");  // Another setting has listening sockets of its own.
  const Door foreign = new_invitation().address.doors[0];
  interface.set("lo");
  const Invitation invitation = new_invitation();
  const Door good = invitation.address.doors[0];
  const Socket refusing;
  const Socket silent;
  const auto all = meet(
      2,
      with_doors(invitation, {Door{good.ip, refusing.reserve()}, {good.ip, silent.listen_silently()}, foreign, good}));
  in_parallel(2, [&](int rank) { expect_everyone(*all[rank]); });
}

TEST_F(Meeting, AnUnreachablePeerIsNamedWithTheInterfaceAndTheVariable) {
  timeout.set("1");
  const Invitation invitation = new_invitation();
  for (const bool refuses : {true, false}) {
    const Socket socket;
    const Door door{invitation.address.doors[0].ip, refuses ? socket.reserve() : socket.listen_silently()};
    EXPECT_THAT(error_of([&] { return Bootstrap(with_doors(invitation, {door}), 2, 1); }),
                is_error(refuses ? ncclRemoteError : ncclSystemError, "rendezvous",
                         fmt::format("127.0.0.1:{}", door.port), "interface lo", "NCCL_SOCKET_IFNAME"));
  }
}

TEST_F(Meeting, RanksMeetOverIpv6) {
  const Invitation invitation = new_invitation();
  const Door door = invitation.address.doors[1];
  if (door.port == 0 || std::memcmp(door.ip.data(), &in6addr_loopback, door.ip.size()) != 0)
    GTEST_SKIP() << "lo has no ::1";
  const auto all = meet(2, with_doors(invitation, {door}));
  in_parallel(2, [&](int rank) { expect_everyone(*all[rank]); });
}

TEST_F(Meeting, AMachineWithOnlyLoopbackNeedsNoSetting) {
  in_a_process([this] {
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
      GTEST_SKIP() << "no network namespaces";
    interface.set("");
    EXPECT_THAT(error_of(make_unique_id), is_error(ncclSystemError, "no network interface is up"));
    Socket().bring_up_loopback();
    const auto all = meet(3);
    in_parallel(3, [&](int rank) { expect_everyone(*all[rank]); });
  });
}

std::vector<std::string> chosen(const std::vector<std::string>& names, std::string_view list = "") {
  std::vector<Interface> running;
  for (const std::string& name : names) running.push_back({name, {}});
  std::vector<std::string> result;
  for (const Interface& interface : choose_interfaces(running, list)) result.push_back(interface.name);
  return result;
}

TEST(Interfaces, ArePreferredAsInNccl) {
  EXPECT_THAT(chosen({"lo", "docker0", "eth0", "ib0"}), ElementsAre("ib0"));
  EXPECT_THAT(chosen({"lo", "docker0", "eth0", "eth0", "virbr0", "veth1"}), ElementsAre("eth0", "veth1", "eth0"));
  EXPECT_THAT(chosen({"lo", "docker0", "virbr0"}), ElementsAre("docker0"));
  EXPECT_THAT(chosen({"virbr0", "lo"}), ElementsAre("lo"));
  EXPECT_THAT(chosen({"lo", "eth0", "ib0"}, "^ib,lo"), ElementsAre("eth0"));
  EXPECT_THAT(error_of([] {
                chosen({"lo", "eth0"}, "=eth");
              }),
              is_error(ncclInvalidUsage, "NCCL_SOCKET_IFNAME==eth", "eth0, lo"));
}

}  // namespace
}  // namespace tutti
