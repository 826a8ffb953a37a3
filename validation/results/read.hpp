#pragma once

#include <string>
#include <vector>

#include "validation/results/measurement.hpp"

namespace tutti {

struct Results {
  std::vector<Measurement> measurements;  ///< In the file's order, and never empty.
  std::vector<std::string> notes;         ///< What was left out or assumed and why, one line for each kind.
};

/// Reads the output of nccl-tests, rccl-tests or `tutti bench`, or a CSV of measurements, whichever the file holds.
/// Throws InputError, which names the file, the line and the cause.
Results read_results(const std::string& path);

}  // namespace tutti
