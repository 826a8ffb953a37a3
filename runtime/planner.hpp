#pragma once

#include <map>
#include <tuple>

#include "algorithms/selection.hpp"
#include "models/workload.hpp"

namespace tutti {

/// Chooses how each call runs, and remembers it. All ranks reach the same choice without talking.
class Planner {
 public:
  /// Where channels run one after another, more than one gains nothing, so only a forced choice has more.
  Planner(Fabric fabric, bool serial_channels) : fabric_(std::move(fabric)), serial_channels_(serial_channels) {
    force({});
  }
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() = default;

  [[nodiscard]] const Fabric& fabric() const { return fabric_; }
  [[nodiscard]] const Constraints& constraints() const { return constraints_; }
  void force(const Constraints& constraints);
  Candidate plan(const Call& call);

 private:
  Fabric fabric_;
  bool serial_channels_;
  Constraints constraints_;
  std::map<std::pair<Collective, int>, Selector> selectors_;
  std::map<std::tuple<Collective, int, Bytes>, Candidate> plans_;
};

}  // namespace tutti
