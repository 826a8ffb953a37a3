#pragma once

#include <cmath>
#include <map>
#include <memory>

#include "algorithms/chooser.hpp"

namespace tutti::tuning {

/// Estimated and simulated times of one collective, for any choice and size. A choice that cannot be timed at a size
/// takes for ever there.
class Timings {
 public:
  using Entry = std::pair<Choice, Bytes>;

  /// `fabric` must outlive it. The constraints narrow Chooser::tunable_choices() alone.
  Timings(const Fabric& fabric, Library library, const Call& call, const Constraints& constraints, bool direct);

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }
  [[nodiscard]] Chooser& chooser() const { return *chooser_; }
  [[nodiscard]] Bytes count_bytes(Bytes size) const { return call_.at_size(size, fabric_.ranks()).count_bytes(); }
  [[nodiscard]] Job job(const Choice& choice, Bytes size, Detail detail) const;
  [[nodiscard]] Seconds estimate(const Choice& choice, Bytes size) const;

  /// Simulates those that it has not yet, on all cores.
  void simulate(const std::vector<Entry>& entries);
  /// Of an entry that was simulated.
  [[nodiscard]] Seconds time(const Choice& choice, Bytes size) const { return times_.at({choice, size}); }
  [[nodiscard]] bool knows(const Choice& choice, Bytes size) const { return times_.contains({choice, size}); }
  [[nodiscard]] const std::map<Entry, Seconds>& all() const { return times_; }

 private:
  const Fabric& fabric_;
  Call call_;
  std::unique_ptr<Chooser> chooser_;
  std::map<Entry, Seconds> times_;
  std::map<std::uint64_t, Seconds> runs_;  // Many entries come to the same run.
};

inline constexpr Seconds for_ever(INFINITY);

}  // namespace tutti::tuning
