#include "cli/accuracy/accuracy_report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/accuracy/accuracy_tables.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

Json joined(Json first, const Json& second) {
  first.update(second);
  return first;
}

template <class Item, class RecordOf>
Json records(const std::vector<Item>& items, RecordOf record_of) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(record_of(item));
  return list;
}

Json conditions_record(const Measurement& row) {
  return {{"topology", row.topology},
          {"nodes", row.nodes},
          {"ranks", row.ranks},
          {"shares_gpus", row.shares_gpus},
          {"collective", row.subject()},
          {"dtype", row.type_name()},
          {"op", name_of(row.call.op)},
          {"graph", row.graph},
          {"library", row.library ? name_of(*row.library) : ""},
          {"source", row.source}};
}

Json forced_choice_record(const Measurement& row) {
  return {{"algo", row.algorithm.empty() ? "auto" : row.algorithm},
          {"proto", row.protocol ? name_of(*row.protocol) : "auto"},
          {"channels", row.channels.value_or(0)}};
}

Json point_record(const Scored& point) {
  return {{"bytes", point.measured.size},
          {"measured_us", in_microseconds(point.measured.time)},
          {"predicted_us", in_microseconds(point.predicted)},
          {"signed_error", point.signed_error()},
          {"predicted_choice", point.choice},
          {"location", point.measured.location}};
}

Json breakdown_record(const Breakdown& breakdown) {
  Json record = figures_record(breakdown.all);
  for (std::size_t band = 0; band < band_count; ++band) {
    record["bands"].push_back(joined({{"band", band_names.at(band)}}, figures_record(breakdown.bands.at(band))));
  }
  return record;
}

Json breakdown_records(const char* subject, const std::vector<Breakdown>& breakdowns) {
  return records(breakdowns, [&](const Breakdown& one) {
    return joined({{subject, one.name}}, breakdown_record(one));
  });
}

Json series_record(const Series& series) {
  Json record = joined(setup_record(series.setup()), figures_record(series.figures));
  record["results"] = records(series.points, point_record);
  return record;
}

Json miss_record(const ForcedContest& miss) {
  const auto entrant = [](const Scored& row) { return joined(forced_choice_record(row.measured), point_record(row)); };
  return joined(conditions_record(miss.picked.measured), {{"bytes", miss.picked.measured.size},
                                                          {"regret", miss.regret()},
                                                          {"picked", entrant(miss.picked)},
                                                          {"fastest", entrant(miss.fastest)}});
}

Json point_rows(const Accuracy& accuracy) {
  Json rows = Json::array();
  for (const Series& series : accuracy.series) {
    const Json setup = setup_record(series.setup());
    for (const Scored& point : series.points) rows.push_back(joined(setup, point_record(point)));
  }
  return rows;
}

void print_tables(const Accuracy& accuracy) {
  std::vector<TextTable> tables = {overall_table(accuracy), topology_table(accuracy), collective_table(accuracy),
                                   band_table(accuracy), worst_series_table(accuracy)};
  if (accuracy.forced.sizes > 0) tables.push_back(forced_table(accuracy.forced));
  for (const TextTable& table : tables) {
    if (&table != &tables.front()) fmt::print("\n");
    print_table(table);
  }
}

}  // namespace

double in_microseconds(Seconds time) {
  return std::round(Microseconds(time).count() * 1e6) / 1e6;
}

Json setup_record(const Measurement& row) {
  return joined(conditions_record(row), forced_choice_record(row));
}

Json figures_record(const ErrorFigures& figures) {
  const auto known = [&](double value) { return figures.points > 0 ? Json(value) : Json(); };
  return {{"points", figures.points},
          {"median_error", known(figures.median)},
          {"p90_error", known(figures.p90)},
          {"bias", known(figures.bias)}};
}

Json accuracy_document(const Accuracy& accuracy) {
  return {{"schema", 1},
          {"overall", breakdown_record(accuracy.overall)},
          {"topologies", breakdown_records("topology", accuracy.topologies)},
          {"collectives", breakdown_records("collective", accuracy.collectives)},
          {"forced_choices",
           {{"sizes", accuracy.forced.sizes},
            {"tolerance", tolerated_regret},
            {"within_tolerance", accuracy.forced.within_tolerance()},
            {"misses", records(accuracy.forced.misses, miss_record)}}},
          {"series", records(accuracy.series, series_record)}};
}

void print_accuracy(Format format, const Accuracy& accuracy) {
  switch (format) {
    case Format::table:
      return print_tables(accuracy);
    case Format::json:
      return print_json(accuracy_document(accuracy));
    case Format::csv:
      return print_csv(point_rows(accuracy));
  }
}

}  // namespace tutti::cli
