#pragma once

#include <sys/socket.h>
#include <utility>  // Boost.Asio 1.74 uses it without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "runtime/bootstrap/own_descriptor.hpp"
#include "runtime/bootstrap/switchboard.hpp"

namespace tutti::meeting {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

inline Tcp::endpoint endpoint_of(const Door& door, std::uint32_t link_scope) {
  asio::ip::address_v6 ip(door.ip);
  if (ip.is_v4_mapped()) return {asio::ip::make_address_v4(asio::ip::v4_mapped, ip), door.port};
  if (ip.is_link_local()) ip.scope_id(link_scope);
  return {ip, door.port};
}

inline std::string text_of(const Door& door) {
  const asio::ip::address ip = endpoint_of(door, 0).address();
  return ip.is_v4() ? fmt::format("{}:{}", ip.to_string(), door.port)
                    : fmt::format("[{}]:{}", ip.to_string(), door.port);
}

inline Pending start_timer(asio::io_context& io, std::chrono::milliseconds delay, Task task) {
  auto timer = std::make_shared<asio::steady_timer>(io, delay);
  timer->async_wait([wanted = std::weak_ptr(timer), task = std::move(task)](error_code /*error*/) {
    if (!wanted.expired()) task();
  });
  return timer;
}

/// Words, and messages that follow their size. It lives while it is reading or writing.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Tcp::socket socket) : socket_(std::move(socket)) {}

  void connect(const Tcp::endpoint& endpoint, std::function<void(error_code)> then) {
    if (error_code error; !socket_.open(endpoint.protocol(), error)) {
      configure();
      const int retries = 3;  // Gives up on a silent address after 15 s, and not two minutes.
      setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_SYNCNT, &retries, sizeof retries);
    }
    socket_.async_connect(endpoint,
                          [self = shared_from_this(), then = std::move(then)](error_code error) { then(error); });
  }

  void configure() {
    own_.reset(socket_.native_handle());
    error_code ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
  }

  /// Reads then fail once the other machine has been silent for so long.
  void keep_alive(std::chrono::seconds silence) {
    const auto set = [this](int level, int option, std::int64_t wanted) {
      const int value = static_cast<int>(wanted);
      setsockopt(socket_.native_handle(), level, option, &value, sizeof value);
    };
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPIDLE, (silence.count() + 1) / 2);
    set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set(IPPROTO_TCP, TCP_USER_TIMEOUT, std::chrono::milliseconds(silence).count());
  }

  /// A failure to write shows in the next read.
  void send(std::uint64_t word, SharedMessage message = {}) {
    auto head = std::make_shared<std::uint64_t>(word);
    const std::array<asio::const_buffer, 2> parts = {asio::buffer(head.get(), sizeof word),
                                                     message ? asio::buffer(*message) : asio::const_buffer()};
    asio::async_write(socket_, parts,
                      [self = shared_from_this(), head, message = std::move(message)](error_code, std::size_t) {});
  }
  void send(const SharedMessage& message) { send(message->size(), message); }

  void receive_word(std::function<void(error_code, std::uint64_t)> then) {
    asio::async_read(socket_, asio::buffer(&word_, sizeof word_),
                     [self = shared_from_this(), then = std::move(then)](error_code error, std::size_t) {
                       then(error, self->word_);
                     });
  }

  void receive(std::function<void(error_code, Message)> then) {
    receive_word([this, then = std::move(then)](error_code error, std::uint64_t size) {
      if (error) return then(error, {});
      // The buffer grows with what arrives, whatever size was announced.
      asio::async_read(socket_, asio::dynamic_buffer(incoming_, size), asio::transfer_exactly(size),
                       [self = shared_from_this(), then](error_code failure, std::size_t) {
                         then(failure, std::move(self->incoming_));
                       });
    });
  }

  /// Resets the connection, because an orderly close would keep its port for a minute.
  void hang_up() {
    if (!socket_.is_open()) return;
    error_code ignored;
    socket_.set_option(Tcp::socket::linger(true, 0), ignored);
    const sockaddr nowhere{.sa_family = AF_UNSPEC, .sa_data = {}};  // Works even if a forked child shares the socket.
    std::ignore = ::connect(socket_.native_handle(), &nowhere, sizeof nowhere);
    own_.reset();
    socket_.close(ignored);
  }

 private:
  Tcp::socket socket_;
  OwnDescriptor own_;
  std::uint64_t word_ = 0;
  Message incoming_;
};

}  // namespace tutti::meeting
