#pragma once

#include <fmt/core.h>

#include <string>

#include "models/import/layers.hpp"

namespace tutti::cli {

/// In GB/s, to about three digits.
inline std::string gigabytes(Bandwidth rate) {
  const double value = rate.gigabytes_per_second();
  return fmt::format("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0);
}

/// As in "48.3" or "24.1 to 48.3".
inline std::string rates_of(const import::Layer& layer) {
  const std::string slowest = gigabytes(layer.slowest);
  const std::string fastest = gigabytes(layer.fastest);
  return slowest == fastest ? slowest : slowest + " to " + fastest;
}

}  // namespace tutti::cli
