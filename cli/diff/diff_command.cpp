#include "cli/diff/diff_command.hpp"

#include "cli/diff/diff_report.hpp"
#include "cli/flags.hpp"
#include "cli/measurement_options.hpp"
#include "cli/progress_line.hpp"
#include "cli/report.hpp"
#include "models/error.hpp"
#include "validation/regression/sources.hpp"

namespace tutti::cli {
namespace {

struct DiffOptions {
  std::string first;
  std::optional<std::string> second;
  std::optional<std::string> threshold;
  MeasurementOptions results;
};

std::vector<Measurement> read_set(MeasurementOptions options, const std::string& path) {
  options.files = {path};
  return options.read();
}

regression::Diff against_prediction(const MeasurementOptions& options, const std::string& path,
                                    const regression::DiffSettings& settings) {
  const std::vector<Measurement> points = read_set(options, path);
  options.note_other_setups(points);
  const auto predicted = regression::predicted_references(points, options.overrides, progress_line("diff"));
  print_notes({predicted.notes.begin(), predicted.notes.end()});
  return regression::compare(predicted.references, points, settings);
}

ExitStatus diff(DiffOptions options) {
  MeasurementOptions& results = options.results;
  DiffReport report{.format = parse_format(results.format_name), .after = options.second.value_or(options.first)};
  regression::DiffSettings settings;
  if (options.threshold)
    settings.threshold = blaming("--threshold", [&] { return parse_percentage(*options.threshold); });
  settings.links_of = [&](const Measurement& setup) { return regression::links_in_topology(setup, results.overrides); };
  report.threshold = settings.threshold;

  if (options.second) report.before = options.first;
  report.is_prediction = options.second && regression::names_topology(options.first);
  if (regression::names_topology(report.after)) {
    throw InputError("'{}' is a topology, which comes before the results: tutti diff {} RESULTS", report.after,
                     shell_word(report.after));
  }
  if (report.is_prediction && results.topology) throw InputError("OLD is a topology, so leave out --topology");
  if (report.is_prediction) results.topology = options.first;
  if (!results.topology && !results.overrides.empty()) throw InputError("--set needs a topology, as OLD or --topology");

  if (report.is_prediction) {
    report.diff = against_prediction(results, report.after, settings);
  } else if (report.before) {
    const std::vector<Measurement> before = read_set(results, *report.before);
    const std::vector<Measurement> after = read_set(results, report.after);
    const std::string& old_gpu = before.at(0).gpu;
    const std::string& new_gpu = after.at(0).gpu;
    if (!old_gpu.empty() && !new_gpu.empty() && old_gpu != new_gpu)
      print_notes({fmt::format("the old results are from {}, and the new ones from {}", old_gpu, new_gpu)});
    report.diff = regression::compare(regression::references_of(before), after, settings);
  } else {
    report.diff = regression::inspect(read_set(results, report.after), settings);
  }
  print_diff(report);
  return report.diff.fails() ? finding : fine;
}

}  // namespace

Subcommand add_diff_command(CLI::App& app) {
  const auto options = std::make_shared<DiffOptions>();
  MeasurementOptions& results = options->results;
  CLI::App* command = app.add_subcommand("diff", "Find regressions and dips in measured times, and their likely cause");
  command
      ->add_option("OLD", options->first, "Results, a folder of them, or a topology whose prediction is the baseline")
      ->required();
  command->add_option("NEW", options->second, "Results or a folder. Without it, OLD is searched for dips");
  command->add_option("--threshold", options->threshold, "The least change that counts, however quiet the data (5%)")
      ->type_name("PERCENT");
  command->add_option("--topology", results.topology, "Where both sets ran, which helps to name the layer");
  add_job_options(*command, results.size, results.overrides);
  command->add_option("--library", results.library, "Take all times to be of nccl, rccl or tutti (as the results say)");
  command->add_option("--format", results.format_name, "table (default), json or csv");
  command->footer("Examples: tutti diff last-week/ today/\n          tutti diff hgx-h100 all_reduce.txt");
  return {command, [options] { return diff(*options); }};
}

}  // namespace tutti::cli
