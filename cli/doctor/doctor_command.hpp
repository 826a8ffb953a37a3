#pragma once

#include <CLI/App.hpp>

#include "cli/doctor/checkup_command.hpp"

namespace tutti::cli {

struct DoctorOptions {
  std::vector<std::string> files;
  bool live = false;
  std::vector<int> pids;
  std::optional<std::string> output;
  CheckupOptions checkup;
};

CLI::App* add_doctor_command(CLI::App& app, SharedOptions& shared, DoctorOptions& options);
/// Diagnoses a job from files or from its running processes, or else checks the machine.
ExitStatus run_doctor(const SharedOptions& shared, const DoctorOptions& options);

}  // namespace tutti::cli
