#include "cli/prediction/sim_flags.hpp"

#include "cli/flags.hpp"

namespace tutti::cli {
namespace {

void add_sim_options(CLI::App& command, SharedOptions& shared, SimOptions& options) {
  add_job_options(command, options.size, options.overrides);
  add_count(command, "--ranks", options.size.ranks, 1, ranks_help)->excludes("--nodes", "--gpus", "--gpus-per-node");
  add_shared_options(command, shared, "8G");
  command.add_option(
      "--library", options.library,
      "Whose choices and costs to predict: nccl, rccl or tutti (the vendor's); for tokens deepep, trtllm or tutti");
  command.add_option("--mode", shared.tokens.mode,
                     "For tokens: low_latency or normal; nvlink_one_sided or nvlink_two_sided");
  command.add_flag("--exact", options.exact, "Simulate every rank, channel and slice; slow");
  command.add_flag("--explain", options.explain, "Show the runners-up, the busiest links and the lower bound");
  command.add_option("--alongside", options.alongside, "Start another collective on the same ranks at the same time")
      ->type_name("COLLECTIVE:SIZE")
      ->allow_extra_args(false);
  command.add_flag("--direct", options.direct, direct_help)->excludes("--alongside");
}

}  // namespace

CLI::App* add_sim_command(CLI::App& app, SharedOptions& shared, SimOptions& options) {
  CLI::App* command = app.add_subcommand("sim", "Predict how long a collective takes");
  command->add_option("TOPOLOGY", options.topologies, "A preset or a YAML file")->required()->expected(1);
  command->footer("Example: tutti sim hgx-h100 --nodes 4 --sizes 1K,1M,1G");
  add_sim_options(*command, shared, options);
  command->add_option("--trace", options.trace_file, "Write a timeline for Perfetto")->type_name("FILE.json");
  return command;
}

CLI::App* add_compare_command(CLI::App& app, SharedOptions& shared, SimOptions& options) {
  CLI::App* command = app.add_subcommand("compare", "Predict it on several systems, side by side");
  command->add_option("TOPOLOGY", options.topologies, "Presets or YAML files")->required()->expected(2, -1);
  command->footer("Example: tutti compare gb200-nvl72 hgx-b200 --gpus 64 --collective all_to_all");
  add_sim_options(*command, shared, options);
  command->add_option("--report,--html", options.page_file, "Write a page of curves, fabrics and assumptions")
      ->type_name("FILE.html");
  return command;
}

}  // namespace tutti::cli
