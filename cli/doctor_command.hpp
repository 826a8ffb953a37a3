#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

struct DoctorOptions {
  std::vector<std::string> files;
  bool live = false;
  std::vector<int> pids;
  std::optional<std::string> output;

  [[nodiscard]] bool is_about_a_job() const { return live || !files.empty(); }
};

CLI::App* add_doctor_command(CLI::App& app, SharedOptions& shared, DoctorOptions& options);
/// From files, or from the running processes.
ExitStatus diagnose_job(const SharedOptions& shared, const DoctorOptions& options);

}  // namespace tutti::cli
