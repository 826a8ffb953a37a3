#pragma once

#include <map>
#include <tuple>

#include "algorithms/selection.hpp"
#include "models/workload.hpp"
#include "runtime/program_table.hpp"

namespace tutti {

/// Chooses how each call runs, and remembers it. All ranks reach the same choice without talking.
class Planner {
 public:
  /// Where channels run one after another, more than one gains nothing, so only a forced choice has more.
  Planner(Fabric fabric, int rank, bool serial_channels);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }
  [[nodiscard]] const ProgramTable& programs() const { return programs_; }

  void force(const Constraints& constraints);
  /// Throws InputError if the forced choice cannot run this call.
  void check(const Call& call) const;
  Candidate plan(const Call& call);

 private:
  [[nodiscard]] bool is_safe(Protocol protocol) const;

  Fabric fabric_;
  Layout layout_;
  ProgramTable programs_;
  bool serial_channels_;
  Constraints constraints_;
  std::map<std::pair<Collective, int>, Selector> selectors_;
  std::map<std::tuple<Collective, int, Bytes>, Choice> choices_;
};

}  // namespace tutti
