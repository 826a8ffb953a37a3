#include "cli/tuning/tuning_report.hpp"

#include <fmt/core.h>

#include "cli/number_text.hpp"
#include "cli/report.hpp"
#include "cli/tuning/tuning_tables.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

using namespace tuning;

Json in_microseconds(const std::optional<Seconds>& time) {
  return time ? Json(Microseconds(*time).count()) : Json();
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json as_fraction(const std::optional<double>& ratio) {
  return ratio ? Json(*ratio - 1) : Json();
}

Json place_record(const Shape& shape, Collective collective) {
  return {{"collective", name_of(collective)},
          {"ranks", shape.ranks},
          {"nodes", shape.nodes > 0 ? Json(shape.nodes) : Json()}};
}

Json way_record(const Way& way) {
  return {{"algo", way ? way->algorithm : "auto"},
          {"proto", way ? name_of(way->protocol) : "auto"},
          {"channels", way ? way->channels : 0},
          {"chunk", way ? way->chunk : 0}};
}

Json range_record(const TunedJob& job, const Section& section, const Range& range) {
  Json record = place_record(job.shape, section.collective);
  record.update({{"from", range.from}, {"to", range.to}});
  record.update(way_record(range.choice));
  record.update({{"at", range.at},
                 {"time_us", in_microseconds(range.time)},
                 {"runner_up", range.runner_up ? range.runner_up->recipe.text() : ""},
                 {"margin", range.runner_up ? Json(range.runner_up->ratio - 1) : Json()},
                 {"default", range.usual ? range.usual->recipe.text() : ""},
                 {"gain", range.usual ? Json(range.usual->ratio - 1) : Json()},
                 {"reason", range.reason},
                 {"unstable", range.doubt ? doubt_text(*range.doubt) : ""}});
  return record;
}

Json setup_of(const tuning::Table& table) {
  return {{"schema", 1},
          {"library", name_of(table.library)},
          {"dtype", name_of(table.type)},
          {"op", name_of(table.op)},
          {"root", table.root},
          {"graph", table.graph},
          {"direct", table.direct}};
}

void add_results(const Checked& checked, const Evidence& evidence, const Judgement& judgement, Json& results) {
  for (const SizeVerdict& verdict : judgement.sizes) {
    for (const auto& [way, runs] : evidence.sizes.at(verdict.size)) {
      Json record = place_record(evidence.shape, evidence.section.collective);
      record["bytes"] = verdict.size;
      record.update(way_record(way));
      record.update({{"time_us", in_microseconds(runs.median())},
                     {"predicted_us", in_microseconds(evidence.section.time_of(way, verdict.size))},
                     {"runs", runs.times.size()},
                     {"regret", runs.median() / verdict.best_time - 1},
                     {"chosen", way == verdict.chosen},
                     {"miss", way == verdict.chosen && verdict.is_miss}});
      if (!checked.backend.empty()) record.update({{"backend", checked.backend}, {"distinct_gpus", evidence.gpus}});
      results.push_back(record);
    }
  }
}

void add_crossovers(const Evidence& evidence, const Judgement& judgement, Json& crossovers) {
  for (const CrossoverVerdict& verdict : judgement.crossovers) {
    crossovers.push_back(place_record(evidence.shape, evidence.section.collective));
    crossovers.back().update({{"below", text_of(verdict.threshold.earlier)},
                              {"above", text_of(verdict.threshold.later)},
                              {"predicted_bytes", verdict.threshold.size},
                              {"measured_bytes", or_null(verdict.measured)},
                              {"verdict", name_of(verdict.standing)}});
  }
}

Json summary_record(const Summary& summary) {
  Json record = {{"sizes", summary.sizes},
                 {"misses", summary.misses},
                 {"mean_regret", summary.mean_regret},
                 {"worst_regret", summary.worst_regret},
                 {"predictions", summary.predictions},
                 {"median_error", or_null(summary.median_error)},
                 {"mean_gain", as_fraction(summary.mean_gain)},
                 {"least_gain", as_fraction(summary.least_gain)},
                 {"crossovers", Json::object()}};
  for (const auto& [standing, count] : summary.crossovers) record["crossovers"][name_of(standing)] = count;
  return record;
}

std::string time_cell(const std::optional<Seconds>& time) {
  return time ? fmt::format("{:.2f}", Microseconds(*time).count()) : "-";
}

TextTable sizes_table(const Evidence& evidence, const Judgement& judgement) {
  TextTable table{fmt::format("{} with {}", name_of(evidence.section.collective), evidence.shape.text()),
                  {{"size"},
                   {"choice", true},
                   {"predicted"},
                   {evidence.is_exact ? "simulated" : "measured"},
                   {"error"},
                   {"best", true},
                   {"time"},
                   {"regret"},
                   {"gain"},
                   {"", true}}};
  table.note = "Times are in us, and the gain is over the library's default";
  if (!evidence.is_exact) table.note += "; one run's noise is " + percent(judgement.noise);
  for (const SizeVerdict& verdict : judgement.sizes) {
    table.rows.push_back(
        {{std::to_string(verdict.size), text_of(verdict.chosen), time_cell(verdict.predicted), time_cell(verdict.time),
          verdict.predicted ? fmt::format("{:+.1f}%", 100 * (*verdict.predicted / verdict.time - 1)) : "-",
          verdict.best == verdict.chosen ? "the same" : text_of(verdict.best), time_cell(verdict.best_time),
          percent(verdict.regret()),
          verdict.usual_time ? fmt::format("{:.2f}x", *verdict.usual_time / verdict.time) : "-",
          verdict.is_miss             ? "MISS"
          : verdict.is_past_tolerance ? "within noise"
                                      : ""}});
  }
  return table;
}

TextTable crossovers_table(const Evidence& evidence, const Judgement& judgement) {
  TextTable table{
      "Crossovers, in bytes",
      {{"below", true}, {"above", true}, {"table"}, {evidence.is_exact ? "simulated" : "measured"}, {"verdict", true}}};
  for (const CrossoverVerdict& verdict : judgement.crossovers) {
    const Threshold& threshold = verdict.threshold;
    table.rows.push_back(
        {{text_of(threshold.earlier), text_of(threshold.later), std::to_string(threshold.size),
          verdict.measured ? std::to_string(*verdict.measured) : "-", std::string(name_of(verdict.standing))}});
  }
  return table;
}

void print_summary(const Summary& summary, double tolerance) {
  fmt::print("# {} sizes: mean regret {:.1f}%, worst {:.1f}%; {} real {} past {:g}%\n", summary.sizes,
             100 * summary.mean_regret, 100 * summary.worst_regret, summary.misses,
             summary.misses == 1 ? "miss" : "misses", 100 * tolerance);
  if (summary.median_error) {
    fmt::print("# {} predictions: median error {:.1f}%\n", summary.predictions, 100 * *summary.median_error);
  }
  std::string counts;
  for (const auto& [standing, count] : summary.crossovers)
    counts += fmt::format("{} {} {}", counts.empty() ? "" : ",", name_of(standing), count);
  if (!counts.empty()) fmt::print("# Crossovers:{}\n", counts);
  if (summary.mean_gain && summary.least_gain) {
    fmt::print("# Gain over the default: {:.2f}x in geometric mean, and at least {:.2f}x\n", *summary.mean_gain,
               *summary.least_gain);
  }
}

}  // namespace

void print_ranges(const tuning::Table& table, Format format) {
  Json ranges = Json::array();
  for (const TunedJob& job : table.jobs) {
    for (const Section& section : job.sections) {
      if (format == Format::table && !ranges.empty()) fmt::print("\n");
      if (format == Format::table) print_table(ranges_table(job, section));
      for (const Range& range : section.ranges) ranges.push_back(range_record(job, section, range));
    }
  }
  if (format == Format::csv) print_csv(ranges);
  if (format != Format::json) return;
  Json document = setup_of(table);
  document.update({{"topology", table.system.topology}, {"ranges", ranges}});
  print_json(document);
}

void print_check(const Checked& checked, Format format) {
  const Summary summary = summarise(checked.judgements);
  Json results = Json::array();
  Json crossovers = Json::array();
  for (std::size_t i = 0; i < checked.evidence.size(); ++i) {
    const Evidence& evidence = checked.evidence[i];
    const Judgement& judgement = checked.judgements[i];
    add_results(checked, evidence, judgement, results);
    add_crossovers(evidence, judgement, crossovers);
    if (format != Format::table || judgement.sizes.empty()) continue;
    print_table(sizes_table(evidence, judgement));
    if (!judgement.crossovers.empty()) print_table(crossovers_table(evidence, judgement));
    fmt::print("\n");
  }
  Json document = setup_of(checked.table);
  if (format == Format::table) return print_summary(summary, checked.tolerance);
  if (format == Format::csv) {
    for (Json& result : results) result.update(document);
    return print_csv(results);
  }
  document.update({{"tolerance", checked.tolerance},
                   {"summary", summary_record(summary)},
                   {"crossovers", crossovers},
                   {"results", results}});
  print_json(document);
}

}  // namespace tutti::cli
