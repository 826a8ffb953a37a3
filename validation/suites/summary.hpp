#pragma once

#include "validation/suites/session.hpp"

namespace tutti {

/// A cell's score, if it has one and counts.
using CellScore = std::function<std::optional<double>(const Cell& cell)>;

/// Reports the geometric mean and the least of the scores, for plain launches and for graphs, if there are any.
void report_means(const Session& session, const std::string& about, std::span<const Cell> cells,
                  const CellScore& score = &Cell::ratio);
/// Reports the cells with the lowest scores, and how many are below `target`.
void report_worst(const Session& session, const std::string& score_name, double target, std::span<const Cell> cells,
                  const CellScore& score = &Cell::ratio);
/// Reports the ratios to the peer: over all cells, by collective and number of ranks, and the worst.
void report_ratios(const Session& session, std::span<const Cell> cells);

}  // namespace tutti
