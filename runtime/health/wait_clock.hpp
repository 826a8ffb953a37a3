#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace tutti::health {

inline constexpr std::chrono::milliseconds tick(100);

/// For how long a rank's kernel has been waiting in one call.
class WaitClock {
 public:
  WaitClock() = default;
  WaitClock(const WaitClock&) = delete;
  WaitClock& operator=(const WaitClock&) = delete;
  ~WaitClock() { reset(0); }

  /// Each tick, with what the kernels have told since the last. Returns whether another wait has begun.
  bool observe(std::uint32_t mark) {
    if (mark == 0) {
      if (std::exchange(was_missed_, true)) reset(0);
      return false;
    }
    was_missed_ = false;
    if (mark != mark_) {
      reset(mark);
      return true;
    }
    if (waited_.count() == 0) ++running();
    waited_ += tick;  // And not by a clock, which goes on while the process is stopped.
    return false;
  }
  void reset(std::uint32_t mark) {
    if (std::exchange(waited_, {}).count() > 0) --running();
    mark_ = mark;
  }

  [[nodiscard]] std::uint32_t mark() const { return mark_; }
  [[nodiscard]] std::chrono::milliseconds waited() const { return waited_; }
  [[nodiscard]] bool still_waits_in(std::uint32_t mark) const { return mark == mark_ && !was_missed_; }
  /// In any communicator of the process.
  [[nodiscard]] static bool is_any_running() { return running() > 0; }

 private:
  static std::atomic<int>& running() {
    static constinit std::atomic<int> clocks = 0;
    return clocks;
  }

  std::uint32_t mark_ = 0;
  bool was_missed_ = false;
  std::chrono::milliseconds waited_{};
};

}  // namespace tutti::health
