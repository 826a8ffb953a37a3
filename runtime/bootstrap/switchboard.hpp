#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/bootstrap/wire.hpp"

namespace boost::asio {
class io_context;
}

namespace tutti::meeting {

using Task = std::function<void()>;
/// A timer or a call. Dropping it calls that off.
using Pending = std::shared_ptr<void>;

/// A request that waits for its answer.
class Visit {
 public:
  virtual ~Visit() = default;
  virtual void answer(SharedMessage reply) = 0;
  /// A caller hangs up when it has its answer, gives up or dies. Replaces any earlier task.
  virtual void on_hang_up(Task task) = 0;
};

/// A rank or a rendezvous.
class Desk {
 public:
  virtual ~Desk() = default;
  virtual void serve(const Request& request, Message body, const std::shared_ptr<Visit>& visit) = 0;
  /// The process is exiting. Only answers that it gives at once still go out.
  virtual void say_farewell() {}
};

struct Callee {
  std::string name;  ///< For errors.
  Address address;
  std::chrono::seconds time_to_reach;
  /// Without it, the call lasts while the callee's machine answers, even for a stopped process, within `time_to_reach`.
  std::optional<std::chrono::milliseconds> time_to_answer;
};

/// The listening sockets and the one thread that all communicators of a process share. A connection carries one
/// request and its reply. Desks, tasks and replies run on that thread, and only the first three functions may be
/// called from others.
class Switchboard {
 public:
  virtual ~Switchboard() = default;

  [[nodiscard]] virtual const Address& address() const = 0;
  /// False in the child of a fork, and once the library is being unloaded.
  [[nodiscard]] virtual bool is_running() const = 0;
  virtual void post(Task task) = 0;

  [[nodiscard]] virtual Pending after(std::chrono::milliseconds delay, Task task) = 0;
  /// A failure to get a reply arrives as a reply.
  [[nodiscard]] virtual Pending call(Callee callee, Message request, std::function<void(SharedMessage)> on_reply) = 0;
  virtual void open(const Key& key, std::shared_ptr<Desk> desk) = 0;
  virtual void close(const Key& key) = 0;
  [[nodiscard]] virtual boost::asio::io_context& context() = 0;
};

/// How one rank of a communicator reaches the others.
struct Directory {
  std::shared_ptr<Switchboard> board;
  Key key;
  std::vector<Contact> contacts;
};

/// The thread and the sockets end with the last copy.
std::shared_ptr<Switchboard> shared_switchboard();

/// The answer for a desk that is not there, which the caller words, since it knows whom it wanted.
inline SharedMessage nobody_there() {
  return std::make_shared<const Message>();
}

}  // namespace tutti::meeting
