#pragma once

#include <algorithm>
#include <map>

#include "models/statistics.hpp"
#include "models/tuning/table.hpp"

namespace tutti::tuning {

/// A choice, or nothing for the library's default.
using Way = std::optional<Recipe>;

/// The times of one way at one size, each from a run of its own.
struct Runs {
  std::vector<Seconds> times;

  [[nodiscard]] Seconds median() const;
};

/// One section of a table, and the times that it is checked against.
struct Evidence {
  Shape shape;
  int gpus = 0;  ///< Distinct ones; 0 on the host.
  Section section;
  std::map<Bytes, std::map<Way, Runs>> sizes = {};
  bool is_exact = false;            ///< The times are simulated, and so have no noise.
  std::vector<Range> fastest = {};  ///< What a simulation found, with thresholds to the byte.

  [[nodiscard]] Way chosen_at(Bytes size) const;
  /// In a range, or in a gap that the table left on purpose, having times for it.
  [[nodiscard]] bool is_decided_at(Bytes size) const;
  [[nodiscard]] const Runs* find(Bytes size, const Way& way) const;
  /// The standard deviation of the logarithm of one run's time.
  [[nodiscard]] double noise() const;
};

/// Where the table changes its way.
struct Threshold {
  Bytes size = 0;  ///< The first of the later way.
  Way earlier;
  Way later;
  Bytes first = 0;  ///< The span of the two ways.
  Bytes last = 0;
};
std::vector<Threshold> thresholds_of(const Section& section);

std::string text_of(const Way& way);

}  // namespace tutti::tuning
