#pragma once

#include "validation/serving/scoring.hpp"

namespace tutti::serving {

struct Refit {
  llm::Engine engine;               ///< Fitted to all rows.
  std::vector<ScoredRow> left_out;  ///< Each predicted by a fit to the others.
};

/// Fits four numbers, the same for all topologies: the kernels' latency, the efficiency of memory, the utilisation of
/// prefill, and the spread of the experts' popularity.
Refit refit(Scorer& scorer, std::span<const Row> rows);

}  // namespace tutti::serving
