#include <array>

#include "cli/accuracy/accuracy_commands.hpp"
#include "cli/accuracy/accuracy_page.hpp"
#include "cli/accuracy/accuracy_report.hpp"
#include "cli/accuracy/serving_validation.hpp"
#include "cli/progress_line.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"
#include "validation/fitting/overlay.hpp"

namespace tutti::cli {
namespace {

/// An error that must not be passed, given in percent.
class Limit {
 public:
  Limit(const char* flag, const std::optional<std::string>& text) : flag_(flag) {
    try {
      if (text) most_ = parse_factor(text->ends_with('%') ? text->substr(0, text->size() - 1) : *text) / 100;
    } catch (const InputError&) {
      throw InputError("{}: '{}' is not a percentage like 5%", flag, *text);
    }
  }

  [[nodiscard]] bool admits(double error, const std::string& what) const {
    if (!most_ || error <= *most_) return true;
    fmt::print(stderr, "tutti: {} is {:.2f}%, past {} {:g}%\n", printable(what), 100 * error, flag_, 100 * *most_);
    return false;
  }

 private:
  const char* flag_;
  std::optional<double> most_;
};

std::vector<Scored> points_of(const ValidateOptions& options) {
  const bool changes_presets = !options.results.overrides.empty();
  if (changes_presets && (options.leave_out || options.record_folder)) {
    throw InputError("--leave-out and --record are about the presets as they are, so they cannot go with --set");
  }
  const std::vector<Measurement> measurements = options.results.read();
  if (options.page_file) options.results.expect_no_input_at(*options.page_file, measurements);
  options.results.note_other_setups(measurements);
  const Progress progress = progress_line("validate");
  if (options.record_folder) expect_presets(measurements);
  if (!options.leave_out) return score(measurements, options.results.overrides, progress);
  constexpr std::array<std::string_view, 2> groups = {"ranks", "source"};
  return score_left_out(measurements, static_cast<LeaveOut>(find_name("group", *options.leave_out, groups)), progress);
}

}  // namespace

ExitStatus validate(const ValidateOptions& options) {
  const Format format = parse_format(options.results.format_name);
  const Limit median("--max-median", options.max_median);
  const Limit p90("--max-p90", options.max_p90);
  const Limit topology_median("--max-topology-median", options.max_topology_median);

  if (is_of_serving(options)) {
    const ErrorFigures tpot = validate_serving(options);
    return median.admits(tpot.median, "the median error") && p90.admits(tpot.p90, "the p90 error") ? fine : finding;
  }
  const std::vector<Scored> points = points_of(options);
  const Accuracy accuracy = accuracy_of(points);
  print_accuracy(format, accuracy);
  if (options.page_file) {
    const std::string title =
        options.leave_out ? "Predictions of what was left out of the fit" : "Predicted and measured times";
    replace_file(*options.page_file, accuracy_page(accuracy, title));
  }
  if (options.record_folder)
    write_files(*options.record_folder, validated_files(points, options.leave_out.has_value()));

  bool passes = median.admits(accuracy.overall.all.median, "the median error");
  passes = p90.admits(accuracy.overall.all.p90, "the p90 error") && passes;
  for (const Breakdown& topology : accuracy.topologies) {
    passes = topology_median.admits(topology.all.median, "the median error of " + topology.name) && passes;
  }
  return passes ? fine : finding;
}

}  // namespace tutti::cli
