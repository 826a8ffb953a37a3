#include "runtime/bootstrap/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace tutti::meeting {
namespace {

constexpr std::chrono::milliseconds head_start(25);  // That a door has over the next.
constexpr std::chrono::milliseconds pause_between_tries(100);

class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(asio::io_context& io, const std::vector<Interface>& own, Callee callee, Message request,
       std::function<void(SharedMessage)> on_reply)
      : io_(io),
        own_(own),
        callee_(std::move(callee)),
        request_(std::make_shared<const Message>(std::move(request))),
        on_reply_(std::move(on_reply)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { hang_up(); }

  void start() {
    limit_time_to_reach();
    if (callee_.time_to_answer) {
      answer_timer_ = start_timer(io_, *callee_.time_to_answer, [this] {
        fail(RuntimeError(ncclSystemError, "waited {} s (TUTTI_INIT_TIMEOUT) for {} to answer",
                          callee_.time_to_reach.count(), callee_.name));
      });
    }
    try_next_door();
  }

 private:
  enum class Outcome : std::uint8_t { open, refused, unreachable, dropped };
  struct Attempt {
    std::shared_ptr<Connection> connection;
    Outcome outcome = Outcome::open;
    bool has_connected = false;
  };

  void limit_time_to_reach() {
    reach_timer_ = start_timer(io_, callee_.time_to_reach, [this] {
      const bool may_be_stopped = std::ranges::any_of(
          attempts_, [](const Attempt& attempt) { return attempt.has_connected && attempt.outcome == Outcome::open; });
      if (may_be_stopped && !callee_.time_to_answer) return limit_time_to_reach();
      fail(RuntimeError(ncclSystemError, "could not reach {} in {} s (TUTTI_INIT_TIMEOUT): {}", callee_.name,
                        callee_.time_to_reach.count(), what_was_tried()));
    });
  }

  /// A handler that does nothing once the call, or its attempt at `door`, is over.
  template <class Handler>
  auto during(std::size_t door, Handler handler) {
    return [call = weak_from_this(), door, connection = attempts_[door].connection.get(), handler](auto... results) {
      const auto self = call.lock();
      if (self && door < self->attempts_.size() && self->attempts_[door].connection.get() == connection) {
        handler(std::move(results)...);
      }
    };
  }

  [[nodiscard]] bool has_untried_door() const {
    return attempts_.size() < callee_.address.doors.size() && callee_.address.doors[attempts_.size()].port != 0;
  }

  void try_next_door() {
    if (!has_untried_door()) return;
    const std::size_t door = attempts_.size();
    attempts_.push_back({std::make_shared<Connection>(Tcp::socket(io_))});
    const std::uint32_t link_scope = std::ranges::max(own_, {}, &Interface::scope).scope;
    attempts_[door].connection->connect(
        endpoint_of(callee_.address.doors[door], link_scope), during(door, [this, door](error_code error) {
          if (!error) return knock(door);
          give_up(door, error == asio::error::connection_refused ? Outcome::refused : Outcome::unreachable,
                  error.message());
        }));
    next_try_ = start_timer(io_, head_start, [this] { try_next_door(); });
  }

  void knock(std::size_t door) {
    attempts_[door].has_connected = true;
    if (!callee_.time_to_answer) attempts_[door].connection->keep_alive(callee_.time_to_reach);
    attempts_[door].connection->send(callee_.address.knock);
    attempts_[door].connection->receive_word(during(door, [this, door](error_code error, std::uint64_t word) {
      if (error) return give_up(door, Outcome::dropped, error.message());
      if (word != callee_.address.welcome) return give_up(door, Outcome::refused, "another process answers");
      ask(door);
    }));
  }

  void give_up(std::size_t door, Outcome outcome, std::string reason) {
    attempts_[door].connection->hang_up();
    attempts_[door].outcome = outcome;
    reasons_[door] = std::move(reason);
    if (has_untried_door()) return try_next_door();
    const auto any = [this](Outcome wanted) { return std::ranges::count(attempts_, wanted, &Attempt::outcome) > 0; };
    if (any(Outcome::open)) return;
    // A process listens before it tells its address, so a refusal is final. A crowded listener drops callers.
    if (any(Outcome::refused) && !any(Outcome::dropped)) {
      return fail(
          RuntimeError(ncclRemoteError, "{} failed or left, or cannot be reached: {}", callee_.name, what_was_tried()));
    }
    attempts_.clear();
    next_try_ = start_timer(io_, pause_between_tries, [this] { try_next_door(); });
  }

  void ask(std::size_t door) {
    reach_timer_ = next_try_ = nullptr;
    auto connection = std::move(attempts_[door].connection);
    hang_up();
    attempts_.push_back({connection});
    connection->send(request_);
    connection->receive(during(0, [this](error_code error, Message reply) {
      if (error && error != asio::error::eof && error != asio::error::connection_reset)
        return fail(RuntimeError(ncclSystemError, "lost the connection to {}: {}", callee_.name, error.message()));
      if (error || reply.empty()) return fail(RuntimeError(ncclRemoteError, "{} failed or left", callee_.name));
      finish(std::make_shared<const Message>(std::move(reply)));
    }));
  }

  [[nodiscard]] std::string what_was_tried() const {
    std::vector<std::string> doors;
    for (std::size_t door = 0; door < reasons_.size() && callee_.address.doors[door].port != 0; ++door) {
      doors.push_back(fmt::format("{} ({})", text_of(callee_.address.doors[door]),
                                  reasons_[door].empty() ? "no answer" : reasons_[door]));
    }
    std::set<std::string> names;
    for (const Interface& interface : own_) names.insert(interface.name);
    return fmt::format(
        "tried {}. This process uses interface {}; NCCL_SOCKET_IFNAME must choose one that all ranks share",
        fmt::join(doors, ", "), fmt::join(names, ", "));
  }

  void hang_up() {
    for (const Attempt& attempt : std::exchange(attempts_, {})) {
      if (attempt.connection) attempt.connection->hang_up();
    }
  }

  void fail(const RuntimeError& error) { finish(reply_of(error)); }

  void finish(SharedMessage reply) {
    reach_timer_ = answer_timer_ = next_try_ = nullptr;
    hang_up();
    std::exchange(on_reply_, {})(std::move(reply));  // Which may drop this call.
  }

  asio::io_context& io_;
  const std::vector<Interface>& own_;
  Callee callee_;
  SharedMessage request_;
  std::function<void(SharedMessage)> on_reply_;
  std::vector<Attempt> attempts_;
  std::array<std::string, std::tuple_size_v<decltype(Address::doors)>> reasons_;
  Pending reach_timer_;
  Pending answer_timer_;
  Pending next_try_;
};

}  // namespace

Pending start_call(asio::io_context& io, const std::vector<Interface>& own, Callee callee, Message request,
                   std::function<void(SharedMessage)> on_reply) {
  auto call = std::make_shared<Call>(io, own, std::move(callee), std::move(request), std::move(on_reply));
  call->start();
  return call;
}

}  // namespace tutti::meeting
