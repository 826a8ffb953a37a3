#pragma once

#include <functional>

#include "runtime/bootstrap.hpp"
#include "runtime/health/vitals.hpp"
#include "runtime/health/wording.hpp"

namespace tutti {
namespace meeting {
class Switchboard;
}
namespace health {
class Sentry;
}

/// Whether a communicator works, and if not, why. See docs/faults.md.
class Health {
 public:
  /// All ranks make theirs together. `status` and what `lost_peer` uses must outlast it.
  Health(Bootstrap& bootstrap, kernels::Status* status, int device, std::function<std::optional<int>()> lost_peer);
  Health(const Health&) = delete;
  Health& operator=(const Health&) = delete;
  ~Health() { leave(); }

  [[nodiscard]] health::CallLog& calls() { return vitals_->calls; }
  /// Through an error or an abort.
  [[nodiscard]] const std::atomic<bool>& is_over() const { return vitals_->is_over(); }
  [[nodiscard]] bool has_cut_a_call_short() const { return vitals_->cut_short() != 0; }
  /// Throws the communicator's error, if any. Where a kernel has just met one, it first waits to learn the cause.
  void check() const {
    if (is_over() || vitals_->disagreement().code != 0) raise();
  }

  /// As in "rank 2 (node7, GPU 2)".
  [[nodiscard]] std::string name_of(int rank) const { return crew_.name(rank); }

  void abort() { vitals_->abort(); }
  /// Tells the others that this rank makes no more calls. Its kernels must have ended.
  void leave();
  /// To the default place if `path` is empty. Returns the path.
  std::string write_flight_record(const std::string& path);

  /// Whether a kernel of any of this process's communicators has been waiting for a while.
  [[nodiscard]] static bool is_any_kernel_stuck();
  /// TUTTI_PEER_TIMEOUT
  [[nodiscard]] static std::chrono::seconds peer_timeout();

 private:
  [[noreturn]] void raise() const;
  /// Returns false where the switchboard's thread is gone, as after a fork.
  bool on_switchboard(const std::function<void()>& task) const;

  health::Crew crew_;
  std::shared_ptr<meeting::Switchboard> board_;
  std::shared_ptr<health::Vitals> vitals_;
  std::shared_ptr<health::Sentry> sentry_;
};

}  // namespace tutti
