#pragma once

#include "validation/results/measurement.hpp"

namespace tutti {

/// An all-reduce on one node of eight.
inline Scored scored(Bytes size, double measured_us, double predicted_us, const std::string& topology = "hgx-h100") {
  return {{.topology = topology, .nodes = 1, .ranks = 8, .size = size, .time = Microseconds(measured_us)},
          Microseconds(predicted_us),
          "ring ll 2"};
}

inline Scored forced(const std::string& algorithm, Scored point) {
  point.measured.algorithm = algorithm;
  return point;
}

}  // namespace tutti
