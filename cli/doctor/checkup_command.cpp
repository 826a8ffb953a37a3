#include "cli/doctor/checkup_command.hpp"

#include "cli/doctor/checkup_report.hpp"
#include "cli/flags.hpp"
#include "cli/progress_line.hpp"
#include "cli/report.hpp"
#include "models/error.hpp"
#include "models/topology_file.hpp"

namespace tutti::cli {
namespace {

checkup::Plan checkup_plan(const CheckupOptions& options) {
  checkup::Plan plan{options.team.parsed_backend(), options.topology, options.overrides};
  if (options.size) plan.size = parse_size(*options.size);
  if (plan.size == Bytes{0}) throw InputError("--size must be at least 1");
  if (options.tolerance) plan.tolerance = parse_percentage(*options.tolerance);
  if (options.topology) load_topology(*options.topology, options.overrides);  // No job need start to refuse it.
  return plan;
}

ExitStatus conclude_checkup(const checkup::Report& report, Format format) {
  print_checkup(report, format);
  flush_output();
  return report.has_problem() ? finding : fine;
}

ExitStatus check_team(const CheckupOptions& options, const std::optional<Launch>& launch, checkup::Plan plan,
                      Format format) {
  const Team team(plan.backend, options.team.ranks, launch);
  if (team.first_rank() == 0) plan.progress = progress_line("doctor");
  const checkup::Report report = checkup::check_job(team, plan);
  // A launcher ends the job at the first status other than 0, so none may leave before the report is out.
  ExitStatus status = fine;
  team.succeed_together([&] {
    if (team.first_rank() == 0) status = conclude_checkup(report, format);
  });
  return team.from_each_process(status).front();
}

/// A job that cannot run is a finding, and the host's checks may say why. No other process can be told.
ExitStatus report_broken_job(const checkup::Plan& plan, int rank, const std::string& cause, Format format) {
  checkup::Report report = checkup::check_host(plan);
  report.job.push_back({"job", checkup::Status::problem, fmt::format("rank {} cannot go on: {}", rank, cause),
                        "Mend any problem above or on stderr, and run again with NCCL_DEBUG=INFO."});
  if (rank == 0) return conclude_checkup(report, format);
  print_problems_to_stderr(report);
  return finding;
}

}  // namespace

void add_checkup_options(CLI::App& command, CheckupOptions& options) {
  command.add_option("--backend", options.team.backend, "host, cuda or hip (a GPU if there is one)");
  add_count(command, "--ranks", options.team.ranks, 1, "Time the paths between this many threads");
  add_id_file_option(command, options.team.id_file);
  command.add_option("--topology", options.topology, "Hold the paths to a preset or a YAML file (the detected one)");
  add_set_option(command, options.overrides);
  command.add_option("--size", options.size, "What each pair exchanges (64M on a GPU, 4M on the host)")
      ->type_name("SIZE");
  command
      .add_option("--tolerance", options.tolerance,
                  "The share of its bandwidth that a path may lack (40%; 60% on the host)")
      ->type_name("PERCENT");
}

ExitStatus check_machine(const CheckupOptions& options, Format format) {
  const checkup::Plan plan = checkup_plan(options);
  const std::optional<Launch> launch = options.team.launch();
  setenv("UCX_LOG_FILE", "stderr", 0);  // It would write into the report.
  if (!launch && !options.team.ranks) {
    if (options.topology || !options.overrides.empty() || options.size || options.tolerance) {
      throw InputError("--topology, --set, --size and --tolerance are for paths; add --ranks, or use a launcher");
    }
    return conclude_checkup(checkup::check_host(plan), format);
  }
  try {
    return check_team(options, launch, plan, format);
  } catch (const LibraryError& error) {
    return report_broken_job(plan, launch ? launch->rank : 0, error.what(), format);
  }
}

}  // namespace tutti::cli
