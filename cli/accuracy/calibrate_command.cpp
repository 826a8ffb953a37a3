#include <algorithm>
#include <filesystem>

#include "cli/accuracy/accuracy_commands.hpp"
#include "cli/accuracy/accuracy_report.hpp"
#include "cli/progress_line.hpp"
#include "models/error.hpp"
#include "models/text_file.hpp"
#include "models/topology_file.hpp"
#include "validation/fitting/overlay.hpp"

namespace tutti::cli {
namespace {

namespace fs = std::filesystem;

/// About twice what two clusters of one design differ by, at worst.
constexpr double most_median_error = 0.2;

/// What an overlay at `output` must extend. One that is only printed may be saved anywhere.
std::string base_of(const std::string& topology, const std::optional<std::string>& output) {
  if (files_of_topology(topology).empty()) return topology;
  if (!fs::is_regular_file(topology)) {
    throw InputError("'{}' is a pipe, which the overlay could not extend; save the topology to a file", topology);
  }
  if (!output) return fs::absolute(topology).lexically_normal().string();
  return ("." / fs::relative(topology, fs::absolute(*output).parent_path())).string();
}

/// Where all results are of one release, whose rules the overlay should then follow.
std::string nccl_version_of(const std::vector<Measurement>& measurements) {
  const std::string& version = measurements.front().library_version;
  const bool agree = std::ranges::all_of(measurements, [&](const Measurement& point) {
    return point.library == Library::nccl && point.library_version == version;
  });
  return agree && version.starts_with("2.") &&
                 load_topology(measurements.front().topology).default_library() == Library::nccl
             ? version
             : "";
}

Json parameter_records(const Calibration& calibration) {
  Json records = Json::array();
  for (const Calibration::Value& value : calibration.values) {
    Json record = {{"path", value.parameter.path},
                   {"before", value.before},
                   {"after", value.after},
                   {"error", value.error},
                   {"determined", value.undetermined.empty()},
                   {"why_not", value.undetermined}};
    if (!value.parameter.part.empty()) record["part"] = value.parameter.part;
    records.push_back(record);
  }
  return records;
}

void print_report(const Calibration& calibration) {
  const auto line = [](const std::string& text) { fmt::print("{}\n", printable(text.empty() ? "#" : "# " + text)); };
  line(fmt::format("{:<42} {:>7} {:>7}", fmt::format("Error on {} measurements", calibration.after.size()), "median",
                   "p90"));
  for (const auto& [title, points] : {std::pair{"before", &calibration.before},
                                      {"after, each held out of the fit", &calibration.held_out},
                                      {"after, as fitted", &calibration.after}}) {
    const ErrorFigures figures = figures_of(*points);
    if (figures.points > 0)
      line(fmt::format("  {:<40} {:>6.1f}% {:>6.1f}%", title, 100 * figures.median, 100 * figures.p90));
  }
  for (const bool determined : {true, false}) {
    bool first = true;
    for (const Calibration::Value& value : calibration.values) {
      if (value.undetermined.empty() != determined) continue;
      if (std::exchange(first, false)) {
        line("");
        line(determined ? fmt::format("{:<34} {:>12} {:>12}", "Fitted", "before", "after")
                        : "Not determined by these results");
      }
      const std::string& part = value.parameter.part;
      line(fmt::format(
          "  {:<32} {:>12} {}{}", value.parameter.path, determined ? value.before : value.after,
          determined ? fmt::format("{:>12}{}", value.after,
                                   value.error > 0 ? fmt::format("  +-{:.0f}%", std::max(1.0, 100 * value.error)) : "")
                     : " " + value.undetermined,
          part.empty() ? "" : "  (" + part + ")"));
    }
  }
}

void print(Format format, const Calibration& calibration, const std::string& overlay) {
  if (format == Format::table) return print_report(calibration);
  if (format == Format::csv) return print_csv(parameter_records(calibration));
  print_json({{"schema", 1},
              {"before", figures_record(figures_of(calibration.before))},
              {"held_out", figures_record(figures_of(calibration.held_out))},
              {"fitted", figures_record(figures_of(calibration.after))},
              {"parameters", parameter_records(calibration)},
              {"overlay", overlay}});
}

ExitStatus verdict_on(const Calibration& calibration) {
  const bool has_held_out = !calibration.held_out.empty();
  const double median = figures_of(has_held_out ? calibration.held_out : calibration.after).median;
  if (median <= most_median_error) return fine;
  fmt::print(stderr,
             "tutti: the fit failed: the median error on {} points is still {:.0f}%, past {:.0f}%. Do not rely on it. "
             "Check that the topology has the links, GPUs and nodes of the system that was measured\n",
             has_held_out ? "held-out" : "fitted", 100 * median, 100 * most_median_error);
  return finding;
}

}  // namespace

ExitStatus calibrate(CalibrateOptions options) {
  MeasurementOptions& results = options.results;
  const Format format = parse_format(results.format_name);
  const Progress progress = progress_line("calibrate");
  if (options.presets) {
    const Calibration calibration = calibrate_presets(results.read(), progress);
    print(format, calibration, "");
    if (options.output) write_files(*options.output, fitted_files(calibration));
    return verdict_on(calibration);
  }

  if (results.files.size() < 2) throw InputError("calibrate needs a topology, and then files of results");
  results.topology = results.files.front();
  results.files.erase(results.files.begin());
  const std::string base = base_of(*results.topology, options.output);
  if (options.unfitted) {
    const std::vector<std::string> assumed = unfitting_overrides(load_topology(*results.topology, results.overrides));
    results.overrides.insert(results.overrides.begin(), assumed.begin(), assumed.end());
  }
  const std::vector<Measurement> measurements = results.read();
  if (options.output) results.expect_no_input_at(*options.output, measurements);
  if (const std::string version = nccl_version_of(measurements); !version.empty()) {
    results.overrides.insert(results.overrides.begin(), "nccl.version=" + version);
  }
  results.note_other_setups(measurements);
  const Calibration calibration = tutti::calibrate(measurements, results.overrides, progress);
  const std::string overlay = overlay_yaml(base, results.overrides, calibration);
  print(format, calibration, overlay);
  if (options.output) {
    replace_file(*options.output, overlay);
  } else if (format == Format::table) {
    fmt::print("\n{}", overlay);
  }
  return verdict_on(calibration);
}

}  // namespace tutti::cli
