#pragma once

#include "algorithms/chooser.hpp"

namespace tutti {

/// Tutti's way to choose: it ranks every algorithm, protocol and channel count by the estimate.
class Selector final : public Chooser {
 public:
  Selector(const Fabric& fabric, const Call& call, const Constraints& constraints);

  /// An algorithm that is too large to time is left out. Once an estimate is below `good_enough`, later algorithms
  /// are not tried.
  std::vector<Candidate> candidates(Bytes count_bytes, Seconds good_enough) override;
  void prepare_all(const Progress& progress) override { prepare(choices_, progress); }
  Candidate plan(const Choice& choice, Bytes count_bytes) override;
  using Chooser::slice_evenly;

 private:
  std::vector<Choice> choices_;
};

}  // namespace tutti
