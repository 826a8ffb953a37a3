#pragma once

#include <condition_variable>
#include <mutex>

#include "kernels/launch.hpp"
#include "runtime/health/report.hpp"

namespace tutti::health {

/// What a rank's callers, its kernels and its sentry share.
class Vitals {
 public:
  Vitals(int ranks, kernels::Status* status) : calls(ranks), status_(status) {}

  CallLog calls;

  [[nodiscard]] kernels::Disagreement disagreement() const { return {std::atomic_ref(status_->disagreement.code)}; }
  [[nodiscard]] std::uint32_t cut_short() const { return std::atomic_ref(status_->cut_short); }
  /// Of a kernel that has been waiting since the last time.
  std::uint32_t take_waiting_mark() { return std::atomic_ref(status_->waiting).exchange(0); }

  [[nodiscard]] const std::atomic<bool>& is_over() const { return is_over_; }
  [[nodiscard]] bool was_aborted() const { return was_aborted_; }

  void abort() {
    was_aborted_ = true;
    end({ncclInvalidUsage, nobody, "the communicator was aborted"});
  }
  /// Ends all waits. The first cause stands.
  void end(const Verdict& cause) {
    const std::lock_guard lock(mutex_);
    if (!cause_) cause_ = cause;
    is_over_ = true;
    std::atomic_ref(status_->abort).store(1);
    ended_.notify_all();
  }
  [[nodiscard]] std::optional<Verdict> await_end(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    ended_.wait_for(lock, patience, [this] { return cause_.has_value(); });
    return cause_;
  }

 private:
  kernels::Status* status_;
  std::atomic<bool> is_over_ = false;
  std::atomic<bool> was_aborted_ = false;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::optional<Verdict> cause_;
};

}  // namespace tutti::health
