#include "cli/accuracy/accuracy_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/number_text.hpp"
#include "models/counted.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

constexpr std::size_t worst_series_shown = 10;

using Words = std::vector<std::string>;

TextTable::Heading text_heading(const std::string& title) {
  return {title, true};
}

/// A table whose rows are a name and its figures.
TextTable figures_table(const std::string& title, const std::string& subject) {
  return {title, {text_heading(subject), {"points"}, {"median"}, {"p90"}, {"bias"}}};
}

Words figure_cells(const std::string& name, const ErrorFigures& figures) {
  if (figures.points == 0) return {name, "0", "-", "-", "-"};
  return {name, std::to_string(figures.points), percent(figures.median), percent(figures.p90),
          signed_percent(figures.bias)};
}

std::string forced_label(const Measurement& row) {
  Words words;
  if (!row.algorithm.empty()) words.push_back(row.algorithm);
  if (row.protocol) words.emplace_back(name_of(*row.protocol));
  if (row.channels) words.push_back(counted(*row.channels, "channel"));
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::string job_label(const Measurement& row) {
  std::string label = row.subject();
  if (row.ranks > 0) label += ", " + counted(row.ranks, "rank");
  if (row.shares_gpus) return label + " on one GPU";
  return row.nodes > 0 ? label + " on " + counted(row.nodes, "node") : label;
}

std::string variant_label(const Measurement& row) {
  Words words = {std::string(row.type_name())};
  if (row.exchange) words.push_back(counted(row.exchange->shape.experts, "expert"));
  if (reduces(row.call.collective) && row.call.op != ReduceOp::sum) words.emplace_back(name_of(row.call.op));
  if (const std::string forced = forced_label(row); !forced.empty()) words.push_back("forced " + forced);
  if (row.graph) words.emplace_back("graph");
  if (row.library) words.emplace_back(name_of(*row.library));
  if (!row.source.empty()) words.push_back(row.source);
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string topology_anchor(std::size_t index) {
  return fmt::format("topology-{}", index + 1);
}

std::string series_anchor(std::size_t index) {
  return fmt::format("series-{}", index + 1);
}

TextTable overall_table(const Accuracy& accuracy) {
  TextTable table = figures_table("Overall", "");
  table.note = error_definition;
  table.rows.push_back({figure_cells(accuracy.overall.name, accuracy.overall.all)});
  return table;
}

TextTable topology_table(const Accuracy& accuracy) {
  TextTable table = figures_table("By topology", "topology");
  table.headings.at(1).group = "all sizes";
  for (const char* band : band_names) table.headings.insert(table.headings.end(), {{"median", false, band}, {"p90"}});
  for (const Breakdown& topology : accuracy.topologies) {
    Words cells = figure_cells(topology.name, topology.all);
    for (const ErrorFigures& band : topology.bands) {
      for (const double error : {band.median, band.p90}) cells.push_back(band.points > 0 ? percent(error) : "-");
    }
    table.rows.push_back({cells, topology_anchor(table.rows.size())});
  }
  return table;
}

TextTable collective_table(const Accuracy& accuracy) {
  TextTable table = figures_table("By collective", "collective");
  for (const Breakdown& collective : accuracy.collectives) {
    table.rows.push_back({figure_cells(collective.name, collective.all)});
  }
  return table;
}

TextTable band_table(const Accuracy& accuracy) {
  TextTable table = figures_table("By size", "size");
  for (std::size_t band = 0; band < band_count; ++band) {
    table.rows.push_back({figure_cells(band_names.at(band), accuracy.overall.bands.at(band))});
  }
  return table;
}

TextTable worst_series_table(const Accuracy& accuracy) {
  const std::size_t shown = std::min(worst_series_shown, accuracy.series.size());
  TextTable table = figures_table(fmt::format("Worst series: {} of {}", shown, accuracy.series.size()), "series");
  table.headings.push_back(text_heading("run"));
  for (std::size_t index = 0; index < shown; ++index) {
    const Series& series = accuracy.series[index];
    Words cells = figure_cells(series.setup().topology + " " + job_label(series.setup()), series.figures);
    cells.push_back(variant_label(series.setup()));
    table.rows.push_back({cells, series_anchor(index)});
  }
  return table;
}

TextTable forced_table(const ForcedCheck& check) {
  TextTable table;
  table.title = fmt::format("Forced choices: within {:g}% of the fastest at {} of {}", 100 * tolerated_regret,
                            check.within_tolerance(), counted(check.sizes, "size"));
  table.note = "The pick is the forced choice predicted to be fastest. Regret is how much longer it really took.";
  if (check.misses.empty()) return table;
  table.headings = {text_heading("miss"), {"size"},
                    {"regret"},           text_heading("pick"),
                    {"measured"},         text_heading("fastest"),
                    {"measured"},         text_heading("source")};
  for (const ForcedContest& miss : check.misses) {
    const Measurement& picked = miss.picked.measured;
    const Measurement& fastest = miss.fastest.measured;
    table.rows.push_back({{picked.topology + " " + job_label(picked), format_size(picked.size), percent(miss.regret()),
                           forced_label(picked), microseconds(picked.time), forced_label(fastest),
                           microseconds(fastest.time), picked.source}});
  }
  return table;
}

}  // namespace tutti::cli
