#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <cstdio>

#include "cli/accuracy/accuracy_flags.hpp"
#include "cli/bench/bench_flags.hpp"
#include "cli/completion.hpp"
#include "cli/diff/diff_command.hpp"
#include "cli/doctor/doctor_command.hpp"
#include "cli/plan/plan_command.hpp"
#include "cli/prediction/sim_flags.hpp"
#include "cli/report.hpp"
#include "cli/topo/topo_commands.hpp"
#include "cli/tuning/tuning_flags.hpp"
#include "models/printable.hpp"

namespace tutti::cli {
namespace {

int run(int argc, char** argv) {
  SharedOptions shared;
  SimOptions sim_options;
  BenchOptions bench_options;
  ValidateOptions validate_options;
  CalibrateOptions calibrate_options;
  TuneOptions tune_options;
  CheckOptions check_options;
  DoctorOptions doctor_options;
  CLI::App app("Predicts how GPU collectives perform on a cluster, and runs the same schedules.", "tutti");
  app.set_version_flag("--version", "tutti " TUTTI_VERSION);
  app.footer("Example: tutti plan kimi-k2.5 gb200-nvl72 hgx-b200");
  app.require_subcommand(0, 1);

  const CLI::App* sim_command = add_sim_command(app, shared, sim_options);
  const CLI::App* compare_command = add_compare_command(app, shared, sim_options);
  const CLI::App* bench_command = add_bench_command(app, shared, bench_options);
  const Subcommand plan_command = add_plan_command(app);
  const CLI::App* tune_command = add_tune_command(app, shared, tune_options);
  const CLI::App* check_command = add_check_command(app, shared, bench_options, check_options);
  const CLI::App* calibrate_command = add_calibrate_command(app, calibrate_options);
  const CLI::App* validate_command = add_validate_command(app, validate_options);
  add_topo_commands(app);
  const Subcommand diff_command = add_diff_command(app);
  const CLI::App* doctor_command = add_doctor_command(app, shared, doctor_options);
  add_completion_command(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? fine : bad_usage;
  }
  shared.has = [&app](const char* option) { return app.get_subcommands().front()->count(option) > 0; };
  if (*plan_command.app) return plan_command.run();
  if (*diff_command.app) return diff_command.run();
  if (*doctor_command) return run_doctor(shared, doctor_options);
  if (*bench_command) return bench(shared, bench_options);
  if (*validate_command) return validate(validate_options);
  if (*calibrate_command) return calibrate(calibrate_options);
  if (*check_command) return check(shared, bench_options, check_options);
  if (*tune_command) {
    tune(shared, tune_options);
  } else if (*sim_command) {
    sim(shared, sim_options);
  } else if (*compare_command) {
    compare(shared, sim_options);
  } else if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return bad_usage;
  }
  return fine;
}

}  // namespace
}  // namespace tutti::cli

int main(int argc, char** argv) {
  try {
    const int status = tutti::cli::run(argc, argv);
    tutti::cli::flush_output();
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tutti: %s\n", tutti::printable(error.what()).c_str());
    return tutti::cli::bad_usage;
  }
}
