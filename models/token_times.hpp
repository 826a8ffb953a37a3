#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "models/units.hpp"

namespace tutti {

inline constexpr std::array token_percentiles = {50, 90, 95, 99};

/// The slowest rank's time over many routings, at each of those percentiles.
using TokenTimes = std::array<Seconds, token_percentiles.size()>;

/// Where a percentile lies among `count` sorted values: the first that it does not exceed.
constexpr std::size_t place_of_percentile(int percentile, std::size_t count) {
  return (count * percentile + 99) / 100 - 1;
}

inline TokenTimes token_times_of(std::vector<Seconds> samples) {
  std::ranges::sort(samples);
  TokenTimes times;
  std::ranges::transform(token_percentiles, times.begin(),
                         [&](int percentile) { return samples.at(place_of_percentile(percentile, samples.size())); });
  return times;
}

}  // namespace tutti
