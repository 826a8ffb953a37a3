#pragma once

#include "validation/batch_timer.hpp"
#include "validation/bench_buffers.hpp"
#include "validation/team_communicator.hpp"
#include "validation/tuning/evidence.hpp"

namespace tutti::tuning {

/// Times any way to run a call in one communicator: Tutti's through its C API, and NCCL's or RCCL's through the tuner
/// plugin. Under a launcher, every process gets the same times.
class WayTimer {
 public:
  /// With `vendor_path`, it times that library.
  WayTimer(const Team& team, Bytes largest, const BenchMethod& method, const std::optional<std::string>& vendor_path);

  [[nodiscard]] int most_channels() const { return most_channels_; }
  [[nodiscard]] bool is_direct() const { return !plugin_ && comm_.allows_direct(); }

  /// Tutti's own choice for the call, so that it can be timed like any other. NCCL does not tell its own.
  Way usual_for(const Call& call);
  /// Nothing where the library cannot run the call that way. Throws if the call's results are wrong.
  std::optional<Seconds> time(const Call& call, const Way& way);

 private:
  bool can_run(const Call& call, const Way& way);
  bool try_out(const Call& call, const Way& way);
  void force_own(const Way& way) const;

  const Team& team_;
  BenchMethod method_;
  std::optional<CollectiveLibrary> plugin_;
  TeamCommunicator comm_;
  int most_channels_;
  BenchBuffers buffers_;
  std::map<Way, bool> tried_;  // On the call that the buffers hold.
};

}  // namespace tutti::tuning
