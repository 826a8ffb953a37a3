#pragma once

#include "validation/regression/curve.hpp"

namespace tutti::regression {

/// Neighbouring points of a curve, with both ends.
struct Band {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] std::size_t count() const { return last - first + 1; }
};

/// What a change must pass.
struct Strictness {
  double threshold = 0;    ///< No smaller change counts. A fraction.
  std::size_t points = 0;  ///< In the whole comparison.

  [[nodiscard]] double floor() const;
  /// `deviations` for one sweep, raised so that many together give hardly more false alarms than one.
  [[nodiscard]] double raised(double deviations) const;
};

/// Evidence of noise along a curve, whose small sizes are often ten times as noisy as its large ones.
class Scatter {
 public:
  /// Each sample is made from `span` neighbouring points.
  Scatter(const Curve& curve, std::size_t span);

  [[nodiscard]] bool is_latency_bound(std::size_t point) const { return point < knee_; }

  /// `sample` begins at point `first`, and would have a mean of 0 and one point's deviation if all were noise.
  void add(std::size_t first, double sample);

  /// One point's standard deviation in and around `band`, on the high side where samples are few. Those that cross
  /// the band's edges are left out, so that a real step does not hide itself.
  [[nodiscard]] double around(Band band) const;

 private:
  /// The places where the nearest samples begin. With `alike`, only those that are bound by what the band is.
  [[nodiscard]] std::vector<std::size_t> places_around(Band band, bool alike) const;

  std::size_t knee_;
  std::vector<std::vector<double>> samples_;
  std::size_t span_;
};

/// Whether the band looks like a spell in which the ranks lost their CPUs: it takes far longer than larger sizes do,
/// and somewhere in or beside it one placement of a size was hit and the other was not.
bool shows_stall(const Curve& curve, Band band);

/// Of a point's runs, the fastest but for a rare outlier.
double fast_run_of(const Point& point);

}  // namespace tutti::regression
