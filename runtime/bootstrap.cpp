#include "runtime/bootstrap.hpp"

#include <fmt/ranges.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utility>  // Boost.Asio 1.74 uses it without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include <array>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <random>
#include <thread>

#include "runtime/environment.hpp"
#include "runtime/error.hpp"

namespace tutti {
namespace {

namespace asio = boost::asio;
using Local = asio::local::stream_protocol;
using Clock = std::chrono::steady_clock;
using boost::system::error_code;

constexpr std::uint64_t id_magic = 0x0100'6974'7475'7401;  // Changes whenever the messages do.
constexpr int default_timeout_seconds = 600;

using Machine = std::array<char, 40>;
using Secret = std::array<std::uint32_t, 4>;

struct Invitation {
  std::uint64_t magic = id_magic;
  Machine machine{};
  Secret address{};
  Secret secret{};
};
static_assert(sizeof(Invitation) <= sizeof(ncclUniqueId));

struct Hello {
  Secret secret{};
  int ranks = 0;
  int rank = 0;
};

Machine this_machine() {
  Machine boot_id{};
  std::ifstream("/proc/sys/kernel/random/boot_id").getline(boot_id.data(), boot_id.size());
  return boot_id;
}

bool is_same_user(Local::socket& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

ncclUniqueId make_unique_id() {
  Invitation invitation{.machine = this_machine()};
  std::random_device entropy;
  for (auto& word : invitation.address) word = entropy();
  for (auto& word : invitation.secret) word = entropy();
  ncclUniqueId id{};
  std::memcpy(&id, &invitation, sizeof invitation);
  return id;
}

class Bootstrap::Sockets {
 public:
  Sockets(const Invitation& invitation, int ranks, int rank)
      : own_{invitation.secret, ranks, rank},
        address_(fmt::format("{}tutti-{:08x}", '\0', fmt::join(invitation.address, ""))),
        timeout_(environment_count("TUTTI_INIT_TIMEOUT", 1, 1'000'000).value_or(default_timeout_seconds)),
        deadline_(Clock::now() + timeout_) {
    rank == 0 ? admit_all() : join();
  }

  void send(int peer, std::span<const std::byte> bytes) {
    error_code error;
    asio::write(peers_.at(peer), asio::buffer(bytes.data(), bytes.size()), error);
    if (error) lost(peer);
  }

  void receive(int peer, std::span<std::byte> bytes) {
    std::optional<error_code> outcome;
    asio::async_read(peers_.at(peer), asio::buffer(bytes.data(), bytes.size()),
                     [&](error_code error, std::size_t) { outcome = error; });
    if (!run_until([&] { return outcome.has_value(); })) timed_out({peer});
    if (*outcome) lost(peer);
  }

 private:
  struct Visitor {
    Local::socket socket;
    Hello hello;
  };

  template <class Done>
  bool run_until(Done done) {
    io_.restart();
    while (!done() && io_.run_one_until(deadline_) > 0) {
    }
    return done();
  }

  [[noreturn]] static void lost(int peer) {
    throw RuntimeError(ncclRemoteError, "rank {} failed or left while the communicator was being made", peer);
  }

  [[noreturn]] void timed_out(const std::vector<int>& missing) const {
    throw RuntimeError(ncclSystemError, "rank {} waited {} s (TUTTI_INIT_TIMEOUT) for rank {} to join", own_.rank,
                       timeout_.count(), fmt::join(missing, ", "));
  }

  void join() {
    Local::socket socket(io_);
    std::chrono::microseconds pause(50);
    for (error_code error; socket.connect(address_, error); socket.close()) {
      if (Clock::now() > deadline_) timed_out({0});
      std::this_thread::sleep_for(pause);
      pause = std::min<std::chrono::microseconds>(2 * pause, std::chrono::milliseconds(10));
    }
    if (!is_same_user(socket)) throw RuntimeError(ncclInvalidUsage, "rank 0 belongs to another user");
    peers_.emplace(0, std::move(socket));
    send(0, std::as_bytes(std::span(&own_, 1)));
  }

  void admit_all() {
    Local::acceptor door(io_, Local());
    if (error_code error; door.bind(address_, error)) {
      throw RuntimeError(ncclInvalidUsage, "another rank 0 is using this unique id ({})", error.message());
    }
    door.listen();
    accept_next(door);
    if (!run_until([&] { return std::ssize(peers_) == own_.ranks - 1; })) {
      std::vector<int> missing;
      for (int rank = 1; rank < own_.ranks; ++rank) {
        if (!peers_.contains(rank)) missing.push_back(rank);
      }
      timed_out(missing);
    }
    for (Visitor& visitor : visitors_) visitor.socket.close();
  }

  // Visitors are heard concurrently, so one that says nothing holds up nobody.
  void accept_next(Local::acceptor& door) {
    door.async_accept([this, &door](error_code error, Local::socket socket) {
      if (error == asio::error::operation_aborted || std::ssize(peers_) == own_.ranks - 1) return;
      if (error) throw boost::system::system_error(error);
      accept_next(door);
      if (!is_same_user(socket)) return;
      Visitor& visitor = visitors_.emplace_back(Visitor{std::move(socket), {}});
      asio::async_read(visitor.socket, asio::buffer(&visitor.hello, sizeof(Hello)),
                       [this, &visitor](error_code failure, std::size_t) {
                         if (!failure && visitor.hello.secret == own_.secret) admit(visitor);
                       });
    });
  }

  void admit(Visitor& visitor) {
    const Hello& hello = visitor.hello;
    if (hello.ranks != own_.ranks) {
      throw RuntimeError(ncclInvalidUsage, "rank {} expects {} ranks, but rank 0 expects {}", hello.rank, hello.ranks,
                         own_.ranks);
    }
    if (!peers_.emplace(hello.rank, std::move(visitor.socket)).second) {
      throw RuntimeError(ncclInvalidUsage, "two callers both claim to be rank {}", hello.rank);
    }
  }

  Hello own_;
  Local::endpoint address_;
  std::chrono::seconds timeout_;
  Clock::time_point deadline_;
  asio::io_context io_;
  std::list<Visitor> visitors_;
  std::map<int, Local::socket> peers_;
};

Bootstrap::Bootstrap(const ncclUniqueId& id, int ranks, int rank) : ranks_(ranks), rank_(rank) {
  Invitation invitation;
  std::memcpy(static_cast<void*>(&invitation), &id, sizeof invitation);
  if (invitation.magic != id_magic) {
    throw RuntimeError(ncclInvalidArgument, "the unique id did not come from ncclGetUniqueId of this version of Tutti");
  }
  if (invitation.machine != this_machine()) {
    throw RuntimeError(ncclInvalidUsage, "the unique id comes from another machine; all ranks must run on one");
  }
  sockets_ = std::make_unique<Sockets>(invitation, ranks, rank);
}

Bootstrap::~Bootstrap() = default;

void Bootstrap::exchange(std::span<std::byte> cards) {
  const std::size_t size = cards.size() / ranks_;
  if (rank_ != 0) {
    sockets_->send(0, cards.subspan(rank_ * size, size));
    return sockets_->receive(0, cards);
  }
  for (int peer = 1; peer < ranks_; ++peer) sockets_->receive(peer, cards.subspan(peer * size, size));
  for (int peer = 1; peer < ranks_; ++peer) sockets_->send(peer, cards);
}

}  // namespace tutti
