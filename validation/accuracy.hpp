#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "models/statistics.hpp"
#include "validation/results/measurement.hpp"

namespace tutti {

/// Of |predicted - measured| / measured, as fractions. All are 0 where there are no points.
struct ErrorFigures {
  int points = 0;
  double median = 0;
  double p90 = 0;
  double bias = 0;  ///< The median signed error: positive where predictions are too slow.
};

ErrorFigures figures_of_errors(const std::vector<double>& signed_errors);
ErrorFigures figures_of(std::span<const Scored> points);

inline constexpr std::size_t band_count = 3;
inline constexpr std::array<const char*, band_count> band_names = {"under 1 MiB", "1 to 64 MiB", "over 64 MiB"};
/// An index into `band_names`. The middle band includes both of its ends.
std::size_t band_of(Bytes size);

/// The errors of a group of points, together and by size.
struct Breakdown {
  std::string name;
  ErrorFigures all;
  std::array<ErrorFigures, band_count> bands;
};

/// Points that differ in size alone.
struct Series {
  std::vector<Scored> points;  ///< At least one, by size.
  ErrorFigures figures;

  [[nodiscard]] const Measurement& setup() const { return points.front().measured; }
};

/// One size at which several forced choices were measured.
struct ForcedContest {
  Scored picked;   ///< Predicted to be fastest.
  Scored fastest;  ///< Measured to be.

  [[nodiscard]] double regret() const { return picked.measured.time / fastest.measured.time - 1; }
};

inline constexpr double tolerated_regret = 0.05;

/// Whether following the predictions would have led to the fastest choice.
struct ForcedCheck {
  int sizes = 0;
  std::vector<ForcedContest> misses;  ///< Beyond `tolerated_regret`, worst first.

  [[nodiscard]] int within_tolerance() const { return sizes - static_cast<int>(misses.size()); }
};

struct Accuracy {
  Breakdown overall;
  std::vector<Breakdown> topologies;   ///< By name.
  std::vector<Breakdown> collectives;  ///< By name.
  std::vector<Series> series;          ///< Largest median error first.
  ForcedCheck forced;
};

/// Every measured time must be positive.
Accuracy accuracy_of(std::span<const Scored> points);

}  // namespace tutti
