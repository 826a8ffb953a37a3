#pragma once

#include <vector>

#include "algorithms/estimate.hpp"

namespace tutti {

struct Outcome {
  Seconds time{};
  /// For each connection of the graph, the payload that its flows delivered. Only exact runs count it.
  std::vector<double> delivered;
};

/// Throws InputError if simulating the job would take more than about a minute.
void check_affordable(const Job& job);

/// Plays a job on a FlowNetwork, so once in a process. A folded job stops at its steady state and extrapolates.
Outcome simulate(const Job& job);

}  // namespace tutti
