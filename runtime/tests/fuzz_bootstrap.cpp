// libFuzzer's entry to all that parses the messages between ranks. There is no socket: the input is a script of
// requests, replies, hang-ups and timeouts for a rendezvous and for one rank.
#include <deque>
#include <utility>

#include "runtime/bootstrap/member.hpp"
#include "runtime/bootstrap/rendezvous.hpp"
#include "runtime/health/report.hpp"

namespace tutti::meeting {
namespace {

class ScriptedVisit final : public Visit {
 public:
  void answer(SharedMessage /*reply*/) override {}
  void on_hang_up(Task task) override { task_ = std::move(task); }
  void hang_up() {
    if (const Task task = std::exchange(task_, {})) task();
  }

 private:
  Task task_;
};

class ScriptedBoard final : public Switchboard {
 public:
  using Handler = std::function<void(SharedMessage)>;

  [[nodiscard]] const Address& address() const override { return address_; }
  [[nodiscard]] bool is_running() const override { return true; }
  void post(Task task) override { task(); }
  Pending after(std::chrono::milliseconds /*delay*/, Task task) override {
    return await(timers, [task = std::move(task)](const SharedMessage& /*none*/) { task(); });
  }
  Pending call(Callee /*callee*/, Message /*request*/, Handler on_reply) override {
    return await(calls, std::move(on_reply));
  }
  void open(const Key& key, std::shared_ptr<Desk> desk) override { desks[key] = std::move(desk); }
  void close(const Key& key) override { desks.erase(key); }
  boost::asio::io_context& context() override { std::abort(); }

  /// Ends the oldest of those that have not been called off.
  static void end_one(std::deque<std::weak_ptr<Handler>>& awaited, const Message& reply) {
    std::erase_if(awaited, [](const auto& handler) { return handler.expired(); });
    if (awaited.empty()) return;
    const std::shared_ptr<Handler> handler = awaited.front().lock();
    awaited.pop_front();
    (*handler)(std::make_shared<const Message>(reply));
  }

  std::map<Key, std::shared_ptr<Desk>> desks;
  std::deque<std::weak_ptr<Handler>> timers;
  std::deque<std::weak_ptr<Handler>> calls;

 private:
  static Pending await(std::deque<std::weak_ptr<Handler>>& awaited, Handler handler) {
    auto pending = std::make_shared<Handler>(std::move(handler));
    awaited.push_back(pending);
    return pending;
  }

  Address address_;
};

std::shared_ptr<ScriptedBoard> scripted_board;

class Script {
 public:
  /// A step is its kind, the size of its message, and the message.
  void play(Reader steps) {
    member_->check_in({invitation_}, outcome_);
    while (steps.rest().size() >= 2) {
      const auto kind = static_cast<Step>(steps.take<std::uint8_t>() % (static_cast<int>(Step::reports) + 1));
      const std::size_t size = steps.take<std::uint8_t>();
      const auto bytes = steps.take(std::min(size, steps.rest().size()));
      take_step(kind, {bytes.begin(), bytes.end()});
    }
    member_->leave();
  }

 private:
  enum class Step : std::uint8_t { check_in, request, reply, hang_up, timeout, gather, reports };

  void take_step(Step kind, const Message& message) {
    switch (kind) {
      case Step::check_in:
      case Step::request:
        return serve(kind == Step::check_in ? invitation_.key : own_.key, message);
      case Step::reply:
        return ScriptedBoard::end_one(board_.calls, message);
      case Step::hang_up:
        return visits_.empty() ? void() : visits_[message.size() % visits_.size()]->hang_up();
      case Step::timeout:
        return ScriptedBoard::end_one(board_.timers, {});
      case Step::gather:
        return gather(message);
      case Step::reports:
        if (const auto reports = health::reports_in(message)) health::merged({reports->front().narrowed_to({})});
    }
  }

  /// As the switchboard does, for a caller who has the secret.
  void serve(const Key& key, const Message& message) {
    if (message.size() < sizeof(Request) || !board_.desks.contains(key)) return;
    Reader reader(message);
    auto request = reader.take<Request>();
    request.to.job = request.to.job == 0 ? key.job : request.to.job;
    const std::shared_ptr<Desk> desk = board_.desks[key];
    desk->serve(request, {reader.rest().begin(), reader.rest().end()},
                visits_.emplace_back(std::make_shared<ScriptedVisit>()));
  }

  void gather(const Message& record) {
    if (done_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    outcome_ = std::make_shared<std::promise<SharedMessage>>();
    done_ = outcome_->get_future();
    member_->gather(record, outcome_);
  }

  ScriptedBoard& board_ = *scripted_board;
  Invitation invitation_ = open_rendezvous(std::chrono::seconds(1));
  Member::Identity own_{{{}, 1, 1}, 1, Tree(4, 1), 1, std::chrono::seconds(1)};  // It has a parent and a child.
  std::shared_ptr<Member> member_ = std::make_shared<Member>(board_, own_);
  Member::Outcome outcome_ = std::make_shared<std::promise<SharedMessage>>();
  std::future<SharedMessage> done_ = outcome_->get_future();
  std::vector<std::shared_ptr<ScriptedVisit>> visits_;
};

}  // namespace

std::shared_ptr<Switchboard> shared_switchboard() {
  return scripted_board;
}

}  // namespace tutti::meeting

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace meeting = tutti::meeting;
  meeting::scripted_board = std::make_shared<meeting::ScriptedBoard>();
  meeting::Script().play(meeting::Reader(std::as_bytes(std::span(data, size))));
  meeting::scripted_board->desks.clear();  // A rendezvous holds its board.
  return 0;
}
