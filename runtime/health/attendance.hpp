#pragma once

#include "runtime/health/caller.hpp"

namespace tutti::health {

/// The ranks form a ring, in which each keeps a call open to the next that has not left. A rank answers it when it
/// leaves, so a call that breaks shows a death. A stopped process keeps it open.
class Attendance {
 public:
  struct Events {
    std::function<void(Reports)> answered;  ///< With the rank's own report first, and those of ranks that left earlier.
    std::function<void(int)> died;
    std::function<void(int)> fell_silent;
  };

  Attendance(Caller& caller, int rank, int ranks, std::chrono::seconds silence, Events events)
      : caller_(caller), rank_(rank), ranks_(ranks), silence_(silence), events_(std::move(events)), next_(rank) {}

  /// `then` runs once a death would be noticed.
  void begin(meeting::Task then);
  void end() { call_ = nullptr; }
  /// Whom it attends, or `nobody`.
  [[nodiscard]] int next() const { return call_ ? next_ : nobody; }

 private:
  void move_on();
  void confirm(int rank);
  void hear(const meeting::Message& reply);

  Caller& caller_;
  int rank_;
  int ranks_;
  std::chrono::seconds silence_;
  Events events_;
  int next_;
  bool is_confirmed_ = false;  // Until then, a rank may leave without having seen the call.
  meeting::Task on_confirmation_;
  meeting::Pending call_;
};

}  // namespace tutti::health
