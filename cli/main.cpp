#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <cstdio>

#include "cli/accuracy_commands.hpp"
#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/diff_command.hpp"
#include "cli/doctor_command.hpp"
#include "cli/flags.hpp"
#include "cli/plan_command.hpp"
#include "cli/report.hpp"
#include "cli/topo_commands.hpp"
#include "cli/tuning_commands.hpp"
#include "models/error.hpp"
#include "models/printable.hpp"

namespace tutti::cli {
namespace {

const std::string ranks_help = "Ranks on one node, which share its GPU if it has only one";
const std::string direct_help = "Tutti's ranks can use each other's buffers, in one process or as windows";

void add_call_options(CLI::App& command, SharedOptions& options) {
  command.add_option("--dtype", options.type, "float (default), half, bf16, fp8, double, int8, int32 and so on");
  command.add_option("--op", options.op, "sum (default), prod, max, min or avg");
  add_count(command, "--root", options.root, 0, "Root of broadcast and reduce (0)");
  command.add_option("--algo", options.algorithm, "Force an algorithm, such as ring, tree, one_shot or two_shot");
  command.add_option("--proto", options.protocol, "Force a protocol: ll, ll128 or simple");
  add_count(command, "--channels", options.channels, 1, "Force the number of channels (thread blocks)");
  command.add_option("--chunk", options.chunk, "Force the most of a block that a channel moves in a step")
      ->type_name("SIZE");
  command.add_option("--format", options.format_name, "table (default), json or csv");
}

void add_token_options(CLI::App& command, TokenOptions& options) {
  const std::string group = "Mixture of experts, with --collective dispatch or combine";
  CLI::Option* counts =
      command.add_option("--tokens", options.counts, "Tokens of each rank")->type_name("N,...")->group(group);
  command.add_option("--phase", options.stage, "decode (1 to 512 tokens), prefill (1,024 to 8,192) or both (default)")
      ->excludes(counts)
      ->group(group);
  add_count(command, "--hidden", options.hidden, 1, "Values in a token (7168), of --dtype fp8 (default), bf16 or fp4")
      ->group(group);
  add_count(command, "--topk,--top-k", options.top_k, 1, "Experts of a token (8)")->group(group);
  add_count(command, "--experts", options.experts, 1, "Experts on all ranks (256)")->group(group);
  command.add_option("--routing", options.routing, "uniform (default), balanced, or skewed[:EXPONENT] by Zipf's law")
      ->group(group);
  command.add_option("--groups", options.groups, "Keep a token to some groups of experts, as in 4/8")->group(group);
}

void add_shared_options(CLI::App& command, SharedOptions& options, const std::string& default_last_size) {
  command.add_option(
      "--collective", options.collective,
      "all_reduce (default), all_gather, reduce_scatter, all_to_all, broadcast, reduce, gather, scatter, sendrecv, "
      "dispatch or combine");
  CLI::Option* list = command.add_option("--sizes", options.size_list, "Sizes in bytes, such as 1K,1M,1G");
  command.add_option("-b,--minbytes", options.first_size, "First size of a sweep (8)")->excludes(list);
  command.add_option("-e,--maxbytes", options.last_size, "Last size (" + default_last_size + ")")->excludes(list);
  add_count(command, "-f,--stepfactor", options.size_factor, 2, "Factor between sizes (2)")->excludes(list);
  add_call_options(command, options);
  add_token_options(command, options.tokens);
}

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

void add_bench_options(CLI::App& command, SharedOptions& shared, BenchOptions& options) {
  command.add_option("--backend", options.backend, "host, cuda or hip (a GPU if there is one)");
  add_count(command, "--ranks", options.ranks, 1, "Ranks, which may share GPUs (one for each GPU, and at least 2)");
  add_shared_options(command, shared, "256M on a GPU, 32M on the host");
  BenchMethod& method = options.method;
  CLI::Option* graph = command.add_flag("--graph", method.graph, "Replay CUDA graphs instead of launching each call");
  add_count(command, "-w,--warmup", method.warm_up_calls, 0, "Calls before timing starts (up to 5)");
  add_count(command, "-n,--iters", method.calls_per_batch, 1, "Calls in a batch (enough for 1.5 ms)");
  add_count(command, "--batches", method.batches, 1, "Timed batches, whose median is reported (up to 5)");
  add_count(command, "--offset", method.offset, 0, "Shift buffers off their alignment by this many elements");
  CLI::Option* against =
      command.add_option("--against", options.peer_library, "Also time another library with NCCL's C API")
          ->type_name("LIBRARY.so");
  CLI::Option* suite = command
                           .add_option("--suite", options.suites,
                                       "Compare the two in: grid, staged, windows, blocks, odd, group, setup or calls")
                           ->type_name("NAME,...")
                           ->needs(against);
  command.add_flag("--plain", options.plain, "In a suite, only launch each call")->needs(suite)->excludes(graph);
  command.add_flag("--contenders", options.contenders, "Time each choice that has a chance, for calibrate")
      ->excludes(against);
  add_id_file_option(command, options.id_file);
}

void add_job_lists(CLI::App& command, JobList& jobs, std::vector<std::string>& overrides) {
  command.add_option("--nodes", jobs.nodes, "Nodes in each job")->type_name("N,...");
  command.add_option("--gpus", jobs.gpus, "GPUs in each job")->type_name("N,...");
  add_count(command, "--gpus-per-node", jobs.gpus_per_node, 1, "GPUs used in each node");
  command.add_option("--ranks", jobs.ranks, ranks_help)
      ->type_name("N,...")
      ->excludes("--nodes", "--gpus", "--gpus-per-node");
  add_set_option(command, overrides);
}

void add_span_options(CLI::App& command, SharedOptions& shared, std::optional<std::string>& collectives,
                      const std::string& default_last_size) {
  command.add_option("--collective", collectives, "Only these collectives (all)")->type_name("NAME,...");
  command.add_option("-b,--minbytes", shared.first_size, "Smallest size (8)");
  command.add_option("-e,--maxbytes", shared.last_size, "Largest size (" + default_last_size + ")");
}

CLI::App* add_tune_command(CLI::App& app, SharedOptions& shared, TuneOptions& options) {
  CLI::App* command = app.add_subcommand("tune", "Find the fastest choice for every size, in simulation");
  command->footer("Example: tutti tune hgx-h100 --nodes 1,2,4 -o table.yaml --report table.html");
  command->add_option("TOPOLOGY", options.topology, "A preset or a YAML file")->required();
  command->add_option("-o,--output", options.output, "Write the table; as NVIDIA's CSV if it ends in .csv or .conf")
      ->type_name("FILE.yaml");
  command->add_option("--report,--html", options.page_file, "Write a page of curves and thresholds")
      ->type_name("FILE.html");
  command->add_option("--csv", options.csv_file, "Also write NVIDIA's CSV")->type_name("FILE.conf");
  command->add_option("--library", options.library, "Whose choices to tune: tutti (default), nccl or rccl");
  add_job_lists(*command, options.jobs, options.overrides);
  add_span_options(*command, shared, options.collectives, "16G");
  add_call_options(*command, shared);
  command->add_flag("--direct", options.direct, direct_help + " (if they share a device)");
  command->add_flag("--staged", options.staged, "They cannot")->excludes("--direct");
  command->add_flag("--commands", options.commands, "Print a script that gathers times for check --results")
      ->excludes("--format");
  return command;
}

CLI::App* add_check_command(CLI::App& app, SharedOptions& shared, BenchOptions& bench, CheckOptions& options) {
  CLI::App* command =
      app.add_subcommand("check", "Test a tuning table's thresholds: here, on results, or in simulation");
  command->footer("Example: tutti check table.yaml --collective all_reduce -o corrected.yaml");
  command->add_option("TABLE", options.table, "Tutti's YAML, or NVIDIA's CSV in a .csv or .conf file")->required();
  command->add_option("-o,--output", options.output, "Write a corrected table")->type_name("FILE.yaml");
  command->add_option("--report,--html", options.page_file, "Write a page of the corrected table")
      ->type_name("FILE.html");
  command->add_option("--tolerance", options.tolerance, "The regret that is no miss (5%)")->type_name("PERCENT");
  add_span_options(*command, shared, options.collectives, "here 256M on a GPU, and 32M on the host");
  command->add_option("--format", shared.format_name, "table (default), json or csv");
  CLI::Option* results =
      command->add_option("--results", options.results, "Use the output of nccl-tests or tutti bench, or folders of it")
          ->type_name("FILES");
  CLI::Option* topology =
      command->add_option("--topology", options.topology, "Simulate on a preset or a YAML file")->excludes(results);
  add_job_lists(*command, options.jobs, options.overrides);
  for (const char* name : {"--nodes", "--gpus", "--gpus-per-node", "--set"}) command->get_option(name)->needs(topology);
  command->get_option("--ranks")->excludes(results);

  add_count(*command, "--nodes-per-domain", options.nodes_per_domain, 1,
            "Hosts that share an NVLink domain (as the table says)")
      ->excludes(topology);

  tuning::Examination& examination = options.examination;
  command->add_option("--backend", bench.backend, "host, cuda or hip (as the table says)");
  command->add_option("--against", options.library_path, "NCCL or RCCL, for its tables (libnccl.so.2)")
      ->type_name("LIBRARY.so");
  command->add_flag("--graph", bench.method.graph, "Replay CUDA graphs (as the table says)");
  command->add_flag("--plain", bench.plain, "Launch each call")->excludes("--graph");
  add_count(*command, "--repeats", examination.repeats, 1, "Runs of each choice that is near the best (3)");
  add_count(*command, "--rivals", examination.scope.rivals, 1, "Runners-up to time at each size (3)");
  command->add_flag("--wide", examination.wide, "Also try every algorithm and protocol, and every power of two");
  add_id_file_option(*command, bench.id_file);
  for (const char* name :
       {"--backend", "--against", "--graph", "--plain", "--repeats", "--rivals", "--wide", "--id-file"})
    command->get_option(name)->excludes(results, topology);
  return command;
}

void add_measurement_options(CLI::App& command, MeasurementOptions& options) {
  add_job_options(command, options.size, options.overrides);
  command.add_option("--library", options.library, "Whose times they are: nccl, rccl or tutti (as the results say)");
  command.add_option("--format", options.format_name, "table (default), json or csv");
}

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

  CLI::App* sim_command = app.add_subcommand("sim", "Predict how long a collective takes");
  sim_command->add_option("TOPOLOGY", sim_options.topologies, "A preset or a YAML file")->required()->expected(1);
  sim_command->footer("Example: tutti sim hgx-h100 --nodes 4 --sizes 1K,1M,1G");
  add_sim_options(*sim_command, shared, sim_options);
  sim_command->add_option("--trace", sim_options.trace_file, "Write a timeline for Perfetto")->type_name("FILE.json");

  CLI::App* compare_command = app.add_subcommand("compare", "Predict it on several systems, side by side");
  compare_command->add_option("TOPOLOGY", sim_options.topologies, "Presets or YAML files")->required()->expected(2, -1);
  compare_command->footer("Example: tutti compare gb200-nvl72 hgx-b200 --gpus 64 --collective all_to_all");
  add_sim_options(*compare_command, shared, sim_options);
  compare_command
      ->add_option("--report,--html", sim_options.page_file, "Write a page of curves, fabrics and assumptions")
      ->type_name("FILE.html");

  CLI::App* bench_command = app.add_subcommand("bench", "Measure and check it here, or under mpirun, srun or torchrun");
  bench_command->footer("Example: tutti bench --ranks 4 -b 1K -e 16M -f 4");
  add_bench_options(*bench_command, shared, bench_options);

  const PlanCommand plan_command = add_plan_command(app);
  const CLI::App* tune_command = add_tune_command(app, shared, tune_options);
  const CLI::App* check_command = add_check_command(app, shared, bench_options, check_options);
  const CLI::App* calibrate_command = add_calibrate_command(app, calibrate_options);
  const CLI::App* validate_command = add_validate_command(app, validate_options);
  add_topo_commands(app);
  const DiffCommand diff_command = add_diff_command(app);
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
