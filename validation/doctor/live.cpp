#include "validation/doctor/live.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <list>

#include "models/error.hpp"
#include "runtime/descriptor.hpp"
#include "validation/doctor/log_syntax.hpp"
#include "validation/doctor/read.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

using Clock = std::chrono::steady_clock;

struct Endpoint {
  std::int64_t pid;
  std::string name;

  bool operator<(const Endpoint& other) const { return name < other.name; }
};

std::set<Endpoint> endpoints_of(const std::vector<int>& pids) {
  std::ifstream table("/proc/net/unix");
  if (!table) throw InputError("cannot read /proc/net/unix, which lists the running jobs: {}", std::strerror(errno));
  const std::string prefix = fmt::format(" @tutti-doctor.{}.", geteuid());
  std::set<Endpoint> endpoints;
  for (std::string line; std::getline(table, line);) {
    const auto pid = number_after(line, prefix);
    if (!pid || (!pids.empty() && std::ranges::count(pids, static_cast<std::int64_t>(*pid)) == 0)) continue;
    endpoints.insert({static_cast<std::int64_t>(*pid), line.substr(line.find(prefix) + 2)});
  }
  return endpoints;
}

/// One question and its answer.
struct Exchange {
  std::int64_t pid;
  Descriptor socket;
  std::string question;
  Clock::time_point deadline;
  std::string answer = {};
};

class Inquiry {
 public:
  explicit Inquiry(std::chrono::milliseconds patience) : patience_(patience) {}

  /// One process answers for its whole job, so they are asked in turn. When that takes long, the rest are asked at
  /// once.
  LiveAnswers run(const std::set<Endpoint>& endpoints) {
    const Clock::time_point hurry = Clock::now() + patience_ / 6;
    for (auto next = endpoints.begin(); next != endpoints.end() || !open_.empty();) {
      if (next != endpoints.end() && (open_.empty() || Clock::now() >= hurry)) {
        ask(*next++);
      } else {
        listen(next == endpoints.end() ? Clock::time_point::max() : hurry);
      }
    }
    if (!silent_.empty()) {
      answers_.evidence.gaps.push_back(
          fmt::format("No answer came from pid {} within {:g} s: stopped (state T in ps), or in a debugger.",
                      some_of(silent_), std::chrono::duration<double>(patience_).count()));
    }
    return std::move(answers_);
  }

 private:
  void ask(const Endpoint& endpoint) {
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    const std::size_t length = endpoint.name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
    if (socket.get() < 0) return give_up(endpoint.pid, std::strerror(errno));
    if (connect(socket.get(), reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + 1 + length) !=
        0) {
      if (errno == EAGAIN) silent_.insert(std::to_string(endpoint.pid));  // Earlier questions still fill its queue.
      return;                                                             // Otherwise it has just ended.
    }
    if (!peer_is_own_user(socket.get())) return give_up(endpoint.pid, "its socket is another user's");
    open_.push_back(
        {endpoint.pid, std::move(socket), fmt::format("{}\n", fmt::join(known_, " ")), Clock::now() + patience_});
  }

  void listen(Clock::time_point until) {
    std::vector<pollfd> watched;
    for (const Exchange& exchange : open_) {
      watched.push_back({exchange.socket.get(), static_cast<short>(exchange.question.empty() ? POLLIN : POLLOUT), 0});
      until = std::min(until, exchange.deadline);
    }
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    poll(watched.data(), watched.size(), std::max(0, static_cast<int>(wait.count())));
    open_.remove_if([&](Exchange& exchange) { return !proceed(exchange); });
  }

  /// Returns whether more is to come.
  bool proceed(Exchange& exchange) {
    if (std::string& question = exchange.question; !question.empty()) {
      const ssize_t sent = send(exchange.socket.get(), question.data(), question.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN) question.clear();
      if (sent > 0) question.erase(0, sent);
    }
    std::array<char, 1 << 16> block;
    ssize_t got = 0;
    while ((got = recv(exchange.socket.get(), block.data(), block.size(), 0)) > 0) {
      exchange.answer.append(block.data(), got);
      exchange.deadline = Clock::now() + patience_;
      if (exchange.answer.size() <= max_document_bytes) continue;
      give_up(exchange.pid, "its answer is too long");
      return false;
    }
    if (got == 0 || errno != EAGAIN) {
      take_answer(exchange);
      return false;
    }
    if (Clock::now() < exchange.deadline) return true;
    silent_.insert(std::to_string(exchange.pid));
    return false;
  }

  void take_answer(const Exchange& exchange) {
    try {
      known_.merge(read_flight_records(exchange.answer, answers_.evidence));
      answers_.records += exchange.answer;
    } catch (const InputError& cause) {
      give_up(exchange.pid, cause.what());
    }
  }

  void give_up(std::int64_t pid, std::string_view cause) {
    answers_.evidence.gaps.push_back(sentence(fmt::format("pid {} is left out: {}", pid, cause)));
  }

  std::chrono::milliseconds patience_;
  std::list<Exchange> open_;
  std::set<std::string> known_;
  std::set<std::string> silent_;
  LiveAnswers answers_;
};

}  // namespace

LiveAnswers ask_live_jobs(const LiveQuery& query) {
  return Inquiry(query.patience).run(endpoints_of(query.pids));
}

}  // namespace tutti::doctor
