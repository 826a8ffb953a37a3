#pragma once

#include <span>
#include <vector>

#include "validation/results/measurement.hpp"

namespace tutti::regression {

/// What ran, as far as the results say. Unknown parts are empty.
struct KnownChoice {
  std::string algorithm = {};
  std::string protocol = {};
  std::string channels = {};
  bool is_forced = false;

  /// As in "ring ll128 24".
  [[nodiscard]] std::string text() const;
  /// Whether a part that both know differs, or only one was forced and nothing shows that the other chose the same.
  [[nodiscard]] bool differs_from(const KnownChoice& other) const;
};

/// All runs of one size. Times are logarithms of seconds, so that a difference is a ratio.
struct Point {
  Bytes size = 0;
  std::vector<double> runs = {};
  double log_time = 0;                      ///< Their median.
  std::optional<double> log_in_place = {};  ///< Likewise.
  KnownChoice choice = {};
  double model_error = 0;  ///< Of a prediction, as a fraction.

  [[nodiscard]] Seconds time() const;
};

/// By size.
using Curve = std::vector<Point>;

/// So many of the first points are bound by latency, and the rest by bandwidth.
std::size_t latency_bound_points(const Curve& curve);

/// A time to compare with: a measurement, or a prediction in the form of one.
struct Reference {
  Measurement measurement;
  double model_error = 0;
};

/// One series in both sets. Either curve may be empty.
struct CurvePair {
  Measurement setup;  ///< What its points have in common.
  Curve before = {};
  Curve after = {};
};

/// Matches by call, job, library and kind of launch. The topology and the parts of a forced choice count only where
/// they tell apart the times of one size within one set.
std::vector<CurvePair> pair_curves(std::span<const Reference> before, std::span<const Measurement> after);

}  // namespace tutti::regression
