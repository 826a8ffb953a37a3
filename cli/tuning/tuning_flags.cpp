#include "cli/tuning/tuning_flags.hpp"

#include "cli/flags.hpp"

namespace tutti::cli {
namespace {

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

}  // namespace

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

}  // namespace tutti::cli
