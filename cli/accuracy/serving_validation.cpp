#include "cli/accuracy/serving_validation.hpp"

#include <algorithm>

#include "cli/report.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "validation/serving/refit.hpp"

namespace tutti::cli {
namespace {

std::vector<serving::Row> serving_rows(const ValidateOptions& options) {
  const MeasurementOptions& results = options.results;
  if (options.page_file || options.record_folder || options.max_topology_median) {
    throw InputError("--report, --record and --max-topology-median do not apply to serving");
  }
  if (options.leave_out && *options.leave_out != "rows") throw InputError("--leave-out takes 'rows' for serving");
  std::vector<serving::Row> rows;
  for (const std::string& path : results.files)
    std::ranges::move(read_rows(path, options.served), std::back_inserter(rows));
  if (!results.topology) return rows;
  const auto is_of_another = [&](const serving::Row& row) { return row.topology != *results.topology; };
  if (std::ranges::count(rows, rows.front().topology, &serving::Row::topology) < std::ssize(rows))
    std::erase_if(rows, is_of_another);
  if (rows.empty()) throw InputError("no row is of '{}'", *results.topology);
  for (serving::Row& row : rows) row.topology = *results.topology;
  return rows;
}

Json scored_record(const serving::ScoredRow& scored) {
  return {{"topology", scored.row.topology},
          {"model", scored.row.subject.model},
          {"disaggregated", scored.row.disaggregated},
          {"layout", scored.predicted.layout.name()},
          {"concurrency", scored.row.concurrency},
          {"batch", scored.predicted.batch},
          {"measured_tpot_ms", 1e3 * scored.row.tpot.count()},
          {"predicted_tpot_ms", 1e3 * scored.predicted.tpot().count()},
          {"error", scored.error()}};
}

void add_peaks(Json& document, const std::vector<serving::Peak>& peaks) {
  for (const serving::Peak& peak : peaks) {
    document["peaks"].push_back({{"topology", peak.row.topology},
                                 {"tok_s_user", 1 / peak.row.tpot.count()},
                                 {"measured_tok_s_gpu", peak.row.tokens_per_gpu},
                                 {"predicted_tok_s_gpu", peak.predicted ? peak.predicted->tokens_per_gpu : 0.0},
                                 {"layout", peak.predicted ? peak.predicted->name() : "none is that fast"}});
  }
  if (peaks.size() < 2 || !peaks.front().predicted || !peaks.back().predicted) return;
  const double measured = peaks.front().row.tokens_per_gpu / peaks.back().row.tokens_per_gpu;
  const double predicted = peaks.front().predicted->tokens_per_gpu / peaks.back().predicted->tokens_per_gpu;
  document["peak_ratio"] = {{"measured", measured}, {"predicted", predicted}, {"error", predicted / measured - 1}};
}

Json refitted_record(const llm::Engine& engine) {
  const auto percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  return {{"engine.kernel_latency", fmt::format("{:.2f}us", Microseconds(engine.kernel_latency).count())},
          {"engine.expert_spread", fmt::format("{:.2f}", engine.expert_spread)},
          {"engine.memory_efficiency", percent(engine.memory_efficiency)},
          {"engine.prefill_utilisation", percent(engine.prefill_utilisation)}};
}

void print_serving_scores(const Json& document) {
  const Table rows({document.contains("refitted") ? "Time per output token, each row predicted by a fit to the others"
                                                  : "Time per output token"},
                   {{{"/topology", "topology", "", 14, "", true},
                     {"/layout", "decode", "", 11, "", true},
                     {"/disaggregated", "apart"},
                     {"/concurrency", "users"},
                     {"/batch", "batch"},
                     {"/measured_tpot_ms", "measured", "(ms)", 10},
                     {"/predicted_tpot_ms", "predicted", "(ms)", 10},
                     {"/error", "error"}}});
  for (Json row : document.at("results")) {
    row["error"] = fmt::format("{:+.1f}%", 100 * row.at("error").get<double>());
    rows.print(row);
  }
  fmt::print("\n");
  const Table peaks({"Peak tok/s/GPU, predicted by a plan with the same engines and the same speed for a user"},
                    {{{"/topology", "topology", "", 14, "", true},
                      {"/tok_s_user", "tok/s/user", "", 10},
                      {"/measured_tok_s_gpu", "measured", "", 10},
                      {"/predicted_tok_s_gpu", "predicted", "", 10},
                      {"/layout", "layout", "", 8, "", true}}});
  for (const Json& peak : document.at("peaks")) peaks.print(peak);
  const auto number = [&](const char* pointer) { return document.at(Json::json_pointer(pointer)).get<double>(); };
  fmt::print("\nTime per output token: {:.1f}% median error, {:.1f}% p90, {:+.1f}% bias.\n",
             100 * number("/overall/median"), 100 * number("/overall/p90"), 100 * number("/overall/bias"));
  if (document.contains("peak_ratio")) {
    fmt::print("Peak ratio: {:.2f}x predicted, {:.2f}x measured ({:+.1f}%).\n", number("/peak_ratio/predicted"),
               number("/peak_ratio/measured"), 100 * number("/peak_ratio/error"));
  }
  if (!document.contains("refitted")) return;
  fmt::print("A fit to all rows gives:\n");
  for (const auto& value : document.at("refitted").items())
    fmt::print("  --set {}={}\n", value.key(), value.value().get<std::string>());
}

}  // namespace

bool is_of_serving(const ValidateOptions& options) {
  return std::ranges::any_of(options.results.files, serving::holds_serving_rows);
}

ErrorFigures validate_serving(const ValidateOptions& options) {
  const MeasurementOptions& results = options.results;
  const Format format = parse_format(results.format_name);
  const std::vector<serving::Row> rows = serving_rows(options);
  serving::Scorer scorer(results.overrides,
                         {results.library ? std::optional(parse_name<Library>(*results.library)) : std::nullopt});
  Json document = {{"schema", 1}, {"kind", "serving"}};
  std::vector<serving::ScoredRow> scored;
  for (const serving::Row& row : rows) scored.push_back(scorer.score(row));
  if (options.leave_out) {
    serving::Refit refitted = refit(scorer, rows);
    document["refitted"] = refitted_record(refitted.engine);
    scored = std::move(refitted.left_out);
  }
  const ErrorFigures figures = tpot_figures(scored);
  document["overall"] = {
      {"points", figures.points}, {"median", figures.median}, {"p90", figures.p90}, {"bias", figures.bias}};
  add_peaks(document, scorer.peaks(rows));
  for (const serving::ScoredRow& row : scored) document["results"].push_back(scored_record(row));
  if (format == Format::json) print_json(document);
  if (format == Format::csv) print_csv(document.at("results"));
  if (format == Format::table) print_serving_scores(document);
  return figures;
}

}  // namespace tutti::cli
