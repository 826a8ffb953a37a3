#pragma once

#include "models/parameter.hpp"
#include "sim/tuning/timings.hpp"

namespace tutti::tuning {

/// Finds the thresholds that move much when one calibrated value moves by its error.
class Doubts {
 public:
  Doubts(const Fabric& fabric, Library library, bool direct);

  /// The section's curves must hold both choices of each threshold there and, as far as they can, around it.
  void add_to(Section& section, const Timings& timings, const Call& call) const;

 private:
  struct Variant {
    Parameter parameter;
    Topology topology;
  };

  [[nodiscard]] std::vector<double> shifts(const Variant& variant, const Section& section, const Timings& timings,
                                           const Call& call) const;

  Library library_;
  bool direct_;
  std::vector<Variant> variants_;
};

}  // namespace tutti::tuning
