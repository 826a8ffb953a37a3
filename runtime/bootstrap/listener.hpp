#pragma once

#include <list>
#include <map>

#include "runtime/bootstrap/connection.hpp"
#include "runtime/bootstrap/interfaces.hpp"

namespace tutti::meeting {

/// Accepts connections and passes on the requests of callers who know the knock. Until they have knocked, callers
/// are strangers: few are kept, not for long, and only a word is read from each.
class Listener {
 public:
  using Handler = std::function<void(Message, const std::shared_ptr<Visit>&)>;

  Listener(asio::io_context& io, const std::vector<Interface>& candidates, Handler handler);

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const std::vector<Interface>& interfaces() const { return interfaces_; }

  /// Callers who have knocked may still finish.
  void close();

 private:
  struct Entrance {
    explicit Entrance(Tcp::acceptor listening) : acceptor(std::move(listening)) {}
    Tcp::acceptor acceptor;
    OwnDescriptor own{acceptor.native_handle()};
    Pending pause;
  };
  struct Stranger {
    std::shared_ptr<Connection> connection;
    Pending patience;
  };

  void accept_next(Entrance& entrance);
  void hear_knock(const std::shared_ptr<Connection>& connection);
  void hear_request(const std::shared_ptr<Connection>& connection);
  void turn_away(std::uint64_t stranger);

  asio::io_context& io_;
  Handler handler_;
  Address address_;
  std::vector<Interface> interfaces_;
  std::list<Entrance> entrances_;
  bool closed_ = false;
  std::map<std::uint64_t, Stranger> strangers_;  // By order of arrival.
  std::uint64_t arrivals_ = 0;
};

}  // namespace tutti::meeting
