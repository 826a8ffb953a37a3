#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "models/units.hpp"

namespace tutti::checkup {

/// Where the ranks of a job run.
struct Sites {
  struct Site {
    int host = 0;
    int gpu = 0;  ///< Among those that the job uses on that host, by PCI address. 0 on the host backend.
  };

  std::vector<std::string> hosts;
  std::vector<Site> ranks;
  bool has_gpus = true;
};

struct Pair {
  int low = 0;
  int high = 0;

  bool operator==(const Pair&) const = default;
  bool operator<(const Pair& other) const { return std::pair(low, high) < std::pair(other.low, other.high); }
};

/// Of exchanges, in which both ranks send and receive at once.
struct Timing {
  Seconds latency{};   ///< With a few bytes.
  Seconds transfer{};  ///< With the checkup's size.
};

/// What a topology says of a pair.
struct Forecast {
  std::string kind;  ///< Paths of one kind should be equally fast. It completes "the paths ...".
  std::optional<Timing> timing = {};
  std::vector<std::string> links = {};
};

/// The way between two ranks.
struct Path {
  Pair pair;
  Forecast forecast = {};
  Timing in_round = {};  ///< While other pairs ran too.
  std::vector<Timing> alone = {};
  std::uint64_t wrong = 0;  ///< Bytes.

  /// Noise only ever slows a run, so the fastest is the truest.
  [[nodiscard]] Timing best() const {
    Timing least = in_round;
    for (const Timing& run : alone)
      least = {std::min(least.latency, run.latency), std::min(least.transfer, run.transfer)};
    return least;
  }
};

inline double gigabytes_per_second(Bytes size, const Timing& timing) {
  return Bandwidth{static_cast<double>(size) / timing.transfer.count()}.gigabytes_per_second();
}

}  // namespace tutti::checkup
