#include "runtime/health/attendance.hpp"

#include <utility>

namespace tutti::health {

void Attendance::begin(meeting::Task then) {
  on_confirmation_ = std::move(then);
  move_on();
}

void Attendance::move_on() {
  next_ = (next_ + 1) % ranks_;
  is_confirmed_ = false;
  if (next_ == rank_) {
    if (on_confirmation_) std::exchange(on_confirmation_, {})();
    return;
  }
  call_ = caller_.call(next_, meeting::Purpose::attend, {}, std::nullopt, silence_,
                       [this](const meeting::SharedMessage& reply) { hear(*reply); });
  confirm(next_);
}

void Attendance::confirm(int rank) {
  caller_.ask(rank, {}, [this, rank](const Reports& reports) {
    if (next() != rank) return;
    is_confirmed_ = reports.front().attendant == rank_;
    if (is_confirmed_ && on_confirmation_) std::exchange(on_confirmation_, {})();
    const bool is_silent = reports.front().state == Standing::State::silent;
    if (!is_confirmed_)
      caller_.after(is_silent ? pause_for_a_silent_rank : std::chrono::milliseconds(1),
                    [this, rank] { confirm(rank); });
  });
}

void Attendance::hear(const meeting::Message& reply) {
  call_ = nullptr;
  if (std::optional<Reports> reports = reports_in(reply)) {
    const bool has_left = !reports->front().verdict;
    events_.answered(std::move(*reports));
    if (has_left) move_on();
  } else if (report_of_absent(next_, reply).state == Standing::State::silent) {
    events_.fell_silent(next_);
  } else if (is_confirmed_) {
    events_.died(next_);
  } else {
    move_on();
  }
}

}  // namespace tutti::health
