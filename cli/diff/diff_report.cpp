#include "cli/diff/diff_report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "cli/accuracy/accuracy_report.hpp"
#include "cli/accuracy/accuracy_tables.hpp"
#include "cli/number_text.hpp"
#include "models/counted.hpp"

namespace tutti::cli {
namespace {

using regression::ComparedSeries;
using regression::Finding;
using regression::Kind;
using regression::Point;

std::string series_label(const Measurement& setup) {
  const std::string label = fmt::format("{}, {}", job_label(setup), variant_label(setup));
  return setup.topology.empty() ? label : fmt::format("{}, {}", label, setup.topology);
}

std::string sizes_label(const Finding& finding) {
  const std::string first = format_size(finding.smallest);
  return finding.smallest == finding.largest ? first : fmt::format("{} to {}", first, format_size(finding.largest));
}

Json series_fields(const ComparedSeries& series) {
  Json record = cli::setup_record(series.setup);
  record.erase("source");
  record["root"] = series.setup.call.root;
  return record;
}

Json side_record(const Point* point) {
  if (point == nullptr) return {{"time_us", nullptr}, {"runs", 0}, {"choice", ""}};
  return {{"time_us", in_microseconds(point->time())}, {"runs", point->runs.size()}, {"choice", point->choice.text()}};
}

/// Every size of either set. Shifts come before dips among the findings, so a size shows its shift.
Json point_records(const ComparedSeries& series) {
  std::map<Bytes, std::pair<const Point*, const Point*>> sizes;
  for (const Point& point : series.before) sizes[point.size].first = &point;
  for (const Point& point : series.after) sizes[point.size].second = &point;
  Json records = Json::array();
  for (const auto& entry : sizes) {
    const Bytes size = entry.first;
    const auto [before, after] = entry.second;
    const auto finding = std::ranges::find_if(
        series.findings, [&](const Finding& each) { return each.smallest <= size && size <= each.largest; });
    const bool is_found = finding != series.findings.end() && after != nullptr;
    records.push_back({{"bytes", size},
                       {"old", side_record(before)},
                       {"new", side_record(after)},
                       {"change", before && after ? Json(std::expm1(after->log_time - before->log_time)) : Json()},
                       {"finding", is_found ? label_of(finding->kind) : "none"},
                       {"layer", is_found ? label_of(finding->cause.layer) : "none"}});
  }
  return records;
}

Json finding_record(const ComparedSeries& series, const Finding& finding) {
  Json record = {{"kind", label_of(finding.kind)}, {"fails", finding.fails}};
  record.update(series_fields(series));
  record.update({{"min_bytes", finding.smallest},
                 {"max_bytes", finding.largest},
                 {"change", finding.change},
                 {"allowance", finding.allowance},
                 {"layer", label_of(finding.cause.layer)},
                 {"reason", finding.cause.reason},
                 {"advice", finding.cause.advice}});
  return record;
}

Json document_of(const DiffReport& report) {
  Json document = {{"schema", 1},
                   {"old", report.before ? Json(*report.before) : Json()},
                   {"new", report.after},
                   {"old_is_prediction", report.is_prediction},
                   {"threshold", report.threshold},
                   {"fails", report.diff.fails()},
                   {"findings", Json::array()},
                   {"series", Json::array()}};
  for (const ComparedSeries& series : report.diff.series) {
    for (const Finding& finding : series.findings) document["findings"].push_back(finding_record(series, finding));
    Json record = series_fields(series);
    record["common_sizes"] = series.common_sizes;
    record["change"] = series.common_sizes > 0 ? Json(series.change) : Json();
    record["resolution"] = series.common_sizes > 0 ? Json(series.resolution) : Json();
    record["results"] = point_records(series);
    document["series"].push_back(std::move(record));
  }
  return document;
}

Json rows_of(const regression::Diff& diff) {
  Json rows = Json::array();
  for (const ComparedSeries& series : diff.series) {
    const Json fields = series_fields(series);
    for (const Json& point : point_records(series)) rows.emplace_back(fields).update(point);
  }
  return rows;
}

std::string verdict_of(const ComparedSeries& series, bool is_comparison) {
  if (!series.findings.empty())
    return std::string(label_of(std::ranges::min(series.findings, {}, &Finding::kind).kind));
  if (series.common_sizes > 0 || !is_comparison) return "fine";
  return series.after.empty() ? "only in old" : series.before.empty() ? "only in new" : "no size in common";
}

TextTable series_table(const DiffReport& report) {
  TextTable table{"Dips in " + report.after, {{"series", true}, {"sizes"}, {"verdict", true}}};
  if (report.before) {
    table.title =
        fmt::format("{} against {}{}", report.after, report.is_prediction ? "the prediction for " : "", *report.before);
    table.note =
        "Change is the median in time: positive is slower. Resolution is the least loss that 3 sizes would show.";
    table.headings.insert(table.headings.end() - 1, {{"change"}, {"resolution"}});
  }
  for (const ComparedSeries& series : report.diff.series) {
    const int sizes = report.before ? series.common_sizes : static_cast<int>(series.after.size());
    std::vector<std::string> cells = {series_label(series.setup), std::to_string(sizes)};
    if (report.before) {
      cells.push_back(sizes > 0 ? signed_percent(series.change) : "-");
      cells.push_back(sizes > 0 ? percent(series.resolution) : "-");
    }
    cells.push_back(verdict_of(series, report.before.has_value()));
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

void print_finding(const ComparedSeries& series, const Finding& finding) {
  const regression::Cause& cause = finding.cause;
  fmt::print("\n{}: {}\n", label_of(finding.kind), printable(series_label(series.setup)));
  fmt::print("  {}: {} in time, where {} is allowed\n", sizes_label(finding), signed_percent(finding.change),
             percent(finding.allowance));
  const bool has_layer = cause.layer != regression::Layer::none;
  fmt::print("  {}{}\n", has_layer ? fmt::format("Likely layer: {}. ", label_of(cause.layer)) : "",
             printable(cause.reason));
  if (!cause.advice.empty()) fmt::print("  {}\n", cause.advice);
}

void print_text(const DiffReport& report) {
  const regression::Diff& diff = report.diff;
  print_table(series_table(report));
  // What fails comes last, where the end of a CI log shows it.
  for (const bool fails : {false, true}) {
    for (const ComparedSeries& series : diff.series) {
      for (const Finding& finding : series.findings) {
        if (finding.fails == fails) print_finding(series, finding);
      }
    }
  }
  const std::string dips = counted(diff.count(Kind::dip) + diff.count(Kind::old_dip), "dip");
  if (!report.before) return fmt::print("\n{}\n", dips);
  fmt::print("\n{}, {}, {}, {}\n", counted(diff.count(Kind::regression), "regression"),
             counted(diff.count(Kind::improvement), "improvement"), dips, counted(diff.count(Kind::spike), "spike"));
}

void note_unmatched(const regression::Diff& diff) {
  for (const ComparedSeries& series : diff.series) {
    for (const auto& [side, curve] : {std::pair("OLD", &series.before), {"NEW", &series.after}}) {
      const int alone = static_cast<int>(curve->size()) - series.common_sizes;
      if (alone == 0) continue;
      fmt::print(stderr, "tutti: only {} has {} of {}\n", side, counted(alone, "size"),
                 printable(series_label(series.setup)));
    }
  }
}

}  // namespace

void print_diff(const DiffReport& report) {
  if (report.before) note_unmatched(report.diff);
  switch (report.format) {
    case Format::table:
      return print_text(report);
    case Format::json:
      return print_json(document_of(report));
    case Format::csv:
      return print_csv(rows_of(report.diff));
  }
}

}  // namespace tutti::cli
