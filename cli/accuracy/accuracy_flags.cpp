#include "cli/accuracy/accuracy_flags.hpp"

#include "cli/flags.hpp"
#include "cli/plan/plan_command.hpp"

namespace tutti::cli {
namespace {

void add_measurement_options(CLI::App& command, MeasurementOptions& options) {
  add_job_options(command, options.size, options.overrides);
  command.add_option("--library", options.library, "Whose times they are: nccl, rccl or tutti (as the results say)");
  command.add_option("--format", options.format_name, "table (default), json or csv");
}

}  // namespace

CLI::App* add_validate_command(CLI::App& app, ValidateOptions& options) {
  CLI::App* command = app.add_subcommand("validate", "Score predictions against measured times");
  command->footer("Example: tutti validate times.csv --report accuracy.html --max-median 5%");
  command->add_option("RESULTS", options.results.files, "CSV, or the output of nccl-tests or tutti bench")->required();
  command->add_option("--topology", options.results.topology, "A preset or a YAML file (as the results say)");
  add_measurement_options(*command, options.results);
  command->add_option("--report,--html", options.page_file, "Write a page of predicted over measured curves")
      ->type_name("FILE.html");
  command->add_option("--max-median,--max-error", options.max_median, "Exit with 1 past this median error")
      ->type_name("PERCENT");
  command->add_option("--max-p90", options.max_p90, "Or past this 90th percentile")->type_name("PERCENT");
  command->add_option("--max-topology-median", options.max_topology_median, "Or past this median on any one topology")
      ->type_name("PERCENT");
  command->add_option("--leave-out", options.leave_out,
                      "Refit the presets without each group in turn: ranks or source");
  command->add_option("--record", options.record_folder, "Write the presets' validated errors")->type_name("FOLDER");
  add_served_options(*command, options.served);
  return command;
}

CLI::App* add_calibrate_command(CLI::App& app, CalibrateOptions& options) {
  CLI::App* command = app.add_subcommand("calibrate", "Fit a topology to measured times");
  command->footer("Example: tutti calibrate hgx-h100 all_reduce.txt alltoall.txt -o my-cluster.yaml");
  command
      ->add_option("FILES", options.results.files, "A topology, then the output of nccl-tests or tutti bench, or CSV")
      ->required();
  command->add_option("-o,--output", options.output, "Write the overlay here (to stdout)")->type_name("FILE.yaml");
  add_measurement_options(*command, options.results);
  CLI::Option* unfitted =
      command->add_flag("--unfitted", options.unfitted, "Start from assumed values, not the presets' fitted ones");
  command->add_flag("--presets", options.presets, "Fit all presets that the results name; -o is a folder")
      ->excludes(unfitted)
      ->excludes("--set");
  return command;
}

}  // namespace tutti::cli
