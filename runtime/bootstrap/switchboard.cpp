#include "runtime/bootstrap/switchboard.hpp"

#include <pthread.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "runtime/bootstrap/call.hpp"
#include "runtime/bootstrap/listener.hpp"
#include "runtime/environment.hpp"
#include "runtime/log.hpp"

#include <boost/asio/post.hpp>

namespace tutti::meeting {
namespace {

constexpr std::chrono::milliseconds time_for_last_replies(500);

class TcpSwitchboard final : public Switchboard {
 public:
  explicit TcpSwitchboard(const std::vector<Interface>& interfaces)
      : listener_(io_, interfaces, [this](const Message& message, const auto& visit) { route(message, visit); }) {}

  [[nodiscard]] const Address& address() const override { return listener_.address(); }
  [[nodiscard]] bool is_running() const override { return running_; }
  void post(Task task) override {
    if (running_) asio::post(io_, std::move(task));
  }
  Pending after(std::chrono::milliseconds delay, Task task) override {
    return start_timer(io_, delay, std::move(task));
  }
  Pending call(Callee callee, Message request, std::function<void(SharedMessage)> on_reply) override {
    return start_call(io_, listener_.interfaces(), std::move(callee), std::move(request), std::move(on_reply));
  }
  void open(const Key& key, std::shared_ptr<Desk> desk) override { desks_[key] = std::move(desk); }
  void close(const Key& key) override { desks_.erase(key); }
  asio::io_context& context() override { return io_; }

  void run() {
    while (!stopping_) shielded([this] { io_.run_one(); });
    listener_.close();
    if (running_) shielded([this] { io_.run_for(time_for_last_replies); });
    desks_.clear();
  }

  void stop() {
    post([this] { stopping_ = true; });
  }
  void stop_at_once() {
    running_ = false;
    asio::post(io_, [this] {
      stopping_ = true;
      for (const auto& entry : std::map(desks_)) entry.second->say_farewell();
    });
  }
  void disown_after_fork() { running_ = false; }

 private:
  /// One handler's failure must not end the service of every communicator.
  template <class Body>
  static void shielded(Body body) {
    try {
      body();
    } catch (const std::exception& error) {
      log_error(error.what());
    }
  }

  void route(const Message& message, const std::shared_ptr<Visit>& visit) {
    Reader reader(message);
    const auto request = reader.take<Request>();
    auto found = desks_.find(request.to);
    if (found == desks_.end()) found = desks_.find({request.to.secret, request.parent_job, request.to.extension});
    if (found == desks_.end()) return visit->answer(nobody_there());
    const std::shared_ptr<Desk> desk = found->second;  // It may close itself.
    desk->serve(request, {reader.rest().begin(), reader.rest().end()}, visit);
  }

  asio::io_context io_;
  Listener listener_;
  std::map<Key, std::shared_ptr<Desk>> desks_;
  std::atomic<bool> running_ = true;
  bool stopping_ = false;
};

/// A switchboard's thread. It cannot join itself when a rendezvous is its last user; the next start does that.
struct Operator {
  void join() {
    const std::lock_guard lock(mutex);
    if (thread.joinable()) thread.join();
  }

  std::string interface_list;
  std::weak_ptr<TcpSwitchboard> board;
  std::weak_ptr<Switchboard> users;
  std::mutex mutex;
  std::thread thread;
  std::thread::id thread_id;
};

// Neither has a destructor, since communicators may be destroyed by other static objects.
constinit std::mutex operators_mutex;
constinit std::vector<std::shared_ptr<Operator>>* operators = nullptr;

/// Threads that have no users left end first, so that a process without communicators forks as a single thread.
void prepare_for_fork() {
  operators_mutex.lock();
  if (operators == nullptr) return;
  for (const auto& known : *operators) {
    if (known->users.expired()) known->join();
  }
}

/// A child has none of its parent's threads, so it can neither use nor destroy what they were working on.
void start_afresh_in_child() {
  struct Inheritance {
    decltype(operators) kept;
    std::vector<std::shared_ptr<TcpSwitchboard>> boards;
    Inheritance* earlier;
  };
  static Inheritance* volatile inheritance = nullptr;  // Reachable, for leak checkers.
  if (operators != nullptr) {
    inheritance = new Inheritance{std::exchange(operators, nullptr), {}, inheritance};
    for (const auto& inherited : *inheritance->kept) {
      if (auto board = inherited->board.lock()) inheritance->boards.emplace_back(std::move(board))->disown_after_fork();
    }
  }
  OwnDescriptor::close_inherited();
  operators_mutex.unlock();
}

/// At exit and at dlclose.
[[gnu::destructor]] void stop_all() {
  const std::lock_guard lock(operators_mutex);
  if (operators == nullptr) return;
  for (const auto& running : *operators) {
    if (const auto board = running->board.lock()) board->stop_at_once();
    running->join();
  }
  delete std::exchange(operators, nullptr);
}

std::shared_ptr<Switchboard> start(const std::string& interface_list) {
  auto board = std::make_shared<TcpSwitchboard>(choose_interfaces(running_interfaces(), interface_list));
  auto started = operators->emplace_back(std::make_shared<Operator>());
  started->interface_list = interface_list;
  started->board = board;
  started->thread = std::thread([board]() mutable {
    sigset_t signals;  // They are for the application's threads.
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    pthread_setname_np(pthread_self(), "tutti-bootstrap");
    std::exchange(board, nullptr)->run();
  });
  started->thread_id = started->thread.get_id();

  std::shared_ptr<Switchboard> users(board.get(), [board, started](Switchboard*) mutable {
    const auto last_board = std::move(board);  // A deleter's captures would stay as long as any weak pointer.
    const auto last_operator = std::move(started);
    if (!last_board->is_running()) return;
    last_board->stop();
    if (std::this_thread::get_id() != last_operator->thread_id) last_operator->join();
  });
  started->users = users;
  return users;
}

}  // namespace

std::shared_ptr<Switchboard> shared_switchboard() {
  [[maybe_unused]] static const int registered = pthread_atfork(
      prepare_for_fork, [] { operators_mutex.unlock(); }, start_afresh_in_child);
  const std::string interface_list(environment_text("NCCL_SOCKET_IFNAME").value_or(""));

  const std::lock_guard lock(operators_mutex);
  if (operators == nullptr) operators = new std::vector<std::shared_ptr<Operator>>;
  std::erase_if(*operators, [](const auto& known) {
    const bool ended = known->board.expired();
    if (ended) known->join();
    return ended;
  });
  for (const auto& running : *operators) {
    if (running->interface_list != interface_list) continue;
    if (auto board = running->users.lock()) return board;
  }
  return start(interface_list);
}

}  // namespace tutti::meeting
