#include "cli/doctor/doctor_command.hpp"

#include <filesystem>

#include "cli/doctor/doctor_report.hpp"
#include "models/error.hpp"
#include "models/text_file.hpp"
#include "runtime/environment.hpp"
#include "validation/doctor/live.hpp"
#include "validation/doctor/read.hpp"

namespace tutti::cli {
namespace {

/// Under the host's name, so that several nodes can write to one folder.
void save_records(const std::string& records, const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError("cannot make the folder '{}': {}", folder.string(), error.message());
  replace_file(folder / fmt::format("live_{}.json", host_name()), records);
}

doctor::Evidence live_evidence(const DoctorOptions& options) {
  doctor::LiveAnswers answers = doctor::ask_live_jobs({options.pids});
  doctor::Evidence& evidence = answers.evidence;
  if (evidence.communicators.empty() && evidence.gaps.empty()) {
    evidence.gaps.push_back(
        fmt::format("No job of yours runs on Tutti {}. For NCCL, give its logs: tutti doctor FILES.",
                    options.pids.empty() ? "on this host" : "in those processes"));
  }
  if (options.output && !answers.records.empty()) save_records(answers.records, *options.output);
  return std::move(evidence);
}

}  // namespace

CLI::App* add_doctor_command(CLI::App& app, SharedOptions& shared, DoctorOptions& options) {
  CLI::App* command =
      app.add_subcommand("doctor", "Find why a job hangs or fails; with no files, check the machine and its links");
  command->footer(
      "Examples: tutti doctor logs/\n          tutti doctor --live -o records/\n          mpirun -np 16 tutti doctor");
  CLI::Option* files = command->add_option(
      "FILES", options.files, "Files or folders: logs of NCCL_DEBUG=INFO, Tutti's flight records, or PyTorch's dumps");
  CLI::Option* live = command->add_flag("--live", options.live, "Ask your running Tutti jobs")->excludes(files);
  command->add_option("--pid", options.pids, "Ask only these processes")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(live);
  command->add_option("-o,--output", options.output, "Also save their flight records")
      ->type_name("FOLDER")
      ->needs(live);
  command->add_option("--format", shared.format_name, "table (default) or json");
  const std::size_t about_jobs = command->get_options().size();
  add_checkup_options(*command, options.checkup);
  const std::vector<CLI::Option*> all = command->get_options();
  for (CLI::Option* option : std::span(all).subspan(about_jobs)) option->excludes(files, live);
  return command;
}

ExitStatus run_doctor(const SharedOptions& shared, const DoctorOptions& options) {
  const Format format = parse_format(shared.format_name);
  if (format == Format::csv) throw InputError("--format: doctor prints a table or json");
  if (!options.live && options.files.empty()) return check_machine(options.checkup, format);
  doctor::Evidence evidence = options.live ? live_evidence(options) : doctor::read_evidence(options.files);
  const doctor::Diagnosis diagnosis = doctor::diagnose(evidence);
  print_diagnosis(diagnosis, format);
  return diagnosis.findings.empty() ? fine : finding;
}

}  // namespace tutti::cli
