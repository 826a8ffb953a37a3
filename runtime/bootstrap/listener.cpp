#include "runtime/bootstrap/listener.hpp"

#include "runtime/log.hpp"

namespace tutti::meeting {
namespace {

constexpr std::size_t most_strangers = 64;
constexpr std::chrono::seconds time_to_knock(5);
constexpr std::chrono::milliseconds pause_after_error(10);

class Caller final : public Visit {
 public:
  explicit Caller(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  void answer(SharedMessage reply) override { connection_->send(reply); }
  void on_hang_up(Task task) override { on_hang_up_ = std::move(task); }

  void hung_up() {
    connection_->hang_up();
    if (const Task task = std::exchange(on_hang_up_, {})) task();
  }

 private:
  std::shared_ptr<Connection> connection_;
  Task on_hang_up_;
};

Tcp::acceptor listen_at(asio::io_context& io, const Interface& interface) {
  const Tcp::endpoint endpoint = endpoint_of(interface.door, interface.scope);
  Tcp::acceptor acceptor(io, endpoint.protocol());
  // A caller's knock is then there when it is accepted, before any flood can crowd it out.
  const int seconds = time_to_knock.count();
  setsockopt(acceptor.native_handle(), IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
  acceptor.bind(endpoint);
  acceptor.listen(std::numeric_limits<int>::max());  // As long a queue as the system allows.
  return acceptor;
}

}  // namespace

Listener::Listener(asio::io_context& io, const std::vector<Interface>& candidates, Handler handler)
    : io_(io), handler_(std::move(handler)), address_{random_word(), random_word()} {
  std::string problem;
  for (Interface interface : candidates) {
    if (interfaces_.size() == address_.doors.size()) break;
    try {
      interface.door.port = entrances_.emplace_back(listen_at(io, interface)).acceptor.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      problem = fmt::format("cannot listen on interface {} (NCCL_SOCKET_IFNAME): {}", interface.name, error.what());
      log(Subsystem::bootstrap, "Bootstrap: {}", problem);
      continue;
    }
    log(Subsystem::bootstrap, "Bootstrap: Using {}:{}", interface.name, text_of(interface.door));
    address_.doors[interfaces_.size()] = interface.door;
    interfaces_.push_back(interface);
  }
  if (interfaces_.empty()) throw RuntimeError(ncclSystemError, "{}", problem);
  for (Entrance& entrance : entrances_) accept_next(entrance);
}

void Listener::close() {
  closed_ = true;
  for (Entrance& entrance : entrances_) {
    error_code ignored;
    entrance.own.reset();
    entrance.acceptor.close(ignored);
    entrance.pause = nullptr;
  }
  while (!strangers_.empty()) turn_away(strangers_.begin()->first);
}

void Listener::accept_next(Entrance& entrance) {
  entrance.acceptor.async_accept([this, &entrance](error_code error, Tcp::socket socket) {
    if (closed_) return;
    if (!strangers_.empty() && (error || strangers_.size() == most_strangers)) turn_away(strangers_.begin()->first);
    if (error) {  // Mostly for want of descriptors.
      entrance.pause = start_timer(io_, pause_after_error, [this, &entrance] { accept_next(entrance); });
      return;
    }
    hear_knock(std::make_shared<Connection>(std::move(socket)));
    accept_next(entrance);
  });
}

void Listener::hear_knock(const std::shared_ptr<Connection>& connection) {
  connection->configure();
  const std::uint64_t stranger = arrivals_++;
  strangers_[stranger] = {connection, start_timer(io_, time_to_knock, [this, stranger] { turn_away(stranger); })};
  connection->receive_word([this, connection, stranger](error_code error, std::uint64_t word) {
    if (error || !strangers_.contains(stranger)) return turn_away(stranger);
    if (word != address_.knock) {
      connection->send(std::uint64_t{0});  // Tells a rank that wants this port's last owner not to try again.
      return connection->receive_word([this, stranger](error_code, std::uint64_t) { turn_away(stranger); });
    }
    strangers_.erase(stranger);
    connection->send(address_.welcome);
    hear_request(connection);
  });
}

void Listener::hear_request(const std::shared_ptr<Connection>& connection) {
  connection->receive([this, connection](error_code error, Message request) {
    if (error || request.size() < sizeof(Request)) return connection->hang_up();
    const auto caller = std::make_shared<Caller>(connection);
    connection->receive_word([caller](error_code, std::uint64_t) { caller->hung_up(); });
    handler_(std::move(request), caller);
  });
}

void Listener::turn_away(std::uint64_t stranger) {
  if (const auto entry = strangers_.extract(stranger)) entry.mapped().connection->hang_up();
}

}  // namespace tutti::meeting
