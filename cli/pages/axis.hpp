#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tutti::cli {

enum class Unit : std::uint8_t { none, bytes, seconds, fraction };
enum class Scale : std::uint8_t { linear, log };

/// To about three digits, in a unit that suits it: "1.5 MiB", "372 µs", "25%".
std::string format_quantity(double value, Unit unit);

struct Axis {
  Unit unit = Unit::none;
  Scale scale = Scale::linear;
  double least = 0;
  double most = 1;  ///< Above `least`.
  std::string title = {};

  /// Holds all `values` with some room to spare, and 0 too if it is linear. Even one value gets a range.
  static Axis around(Unit unit, Scale scale, std::span<const double> values);

  /// From 0 at `least` to 1 at `most`. What lies outside, such as 0 on a log axis, goes to the nearer end.
  [[nodiscard]] double position(double value) const;
  /// Round values within the range: powers of two for bytes, else 1, 2 or 5 times a power of ten.
  [[nodiscard]] std::vector<double> ticks(int at_most) const;
};

}  // namespace tutti::cli
