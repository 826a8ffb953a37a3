#include "validation/suites/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "models/names.hpp"

namespace tutti {

void report_means(const Session& session, const std::string& about, std::span<const Cell> cells,
                  const CellScore& score) {
  Figure figure{about};
  for (const bool graph : {false, true}) {
    double logarithms = 0;
    double least = HUGE_VAL;
    int count = 0;
    for (const Cell& cell : cells) {
      const std::optional<double> value = score(cell);
      if (!value || cell.graph != graph) continue;
      logarithms += std::log(*value);
      least = std::min(least, *value);
      ++count;
    }
    if (count == 0) continue;
    const std::string mode = graph ? "graph" : "plain";
    figure.values.emplace_back(mode + "_mean", std::exp(logarithms / count));
    figure.values.emplace_back(mode + "_least", least);
  }
  if (!figure.values.empty()) session.report(figure);
}

void report_worst(const Session& session, const std::string& score_name, double target, std::span<const Cell> cells,
                  const CellScore& score) {
  constexpr int cells_shown = 10;
  std::multimap<double, const Cell*> ranking;
  for (const Cell& cell : cells) {
    if (const std::optional<double> value = score(cell)) ranking.emplace(*value, &cell);
  }
  if (ranking.empty()) return;
  session.report(
      Figure{fmt::format("cells with {} below {}", score_name, target),
             {{"count", std::distance(ranking.begin(), ranking.lower_bound(target))}, {"of", ranking.size()}}});
  int place = 0;
  for (const auto& [value, cell] : ranking) {
    if (++place > cells_shown) break;
    session.report(Figure{
        fmt::format("worst {}: {}, {} ranks, {}, {}, {}, {}", place, name_of(cell->call->collective), cell->ranks,
                    name_of(cell->call->type), format_size(cell->size), cell->graph ? "graph" : "plain", cell->variant),
        {{score_name, value}}});
  }
}

void report_ratios(const Session& session, std::span<const Cell> cells) {
  report_means(session, "ratio, all cells", cells);
  std::map<std::pair<Collective, int>, std::vector<Cell>> rows;
  for (const Cell& cell : cells) rows[{cell.call->collective, cell.ranks}].push_back(cell);
  for (const auto& [key, row] : rows) {
    report_means(session, fmt::format("ratio, {}, {} ranks", name_of(key.first), key.second), row);
  }
  report_worst(session, "ratio", 1, cells);
}

}  // namespace tutti
