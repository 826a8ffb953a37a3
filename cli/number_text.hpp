#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "models/units.hpp"

namespace tutti::cli {

/// As in "12.3 us".
inline std::string microseconds(Seconds time) {
  return fmt::format("{:.1f} us", Microseconds(time).count());
}

/// 0.123 as "12.3%".
inline std::string percent(double fraction) {
  return fmt::format("{:.1f}%", 100 * fraction);
}

/// 0.123 as "+12.3%". What rounds to zero has no sign.
inline std::string signed_percent(double fraction) {
  const std::string size = percent(std::abs(fraction));
  if (size == percent(0)) return percent(0);
  return (fraction < 0 ? "-" : "+") + size;
}

}  // namespace tutti::cli
