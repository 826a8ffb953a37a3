#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

struct CheckupOptions {
  BenchOptions team;  ///< Its backend, ranks and id file.
  std::optional<std::string> topology;
  std::vector<std::string> overrides;
  std::optional<std::string> size;
  std::optional<std::string> tolerance;
};

/// All but --format.
void add_checkup_options(CLI::App& command, CheckupOptions& options);

/// Under a launcher or with --ranks, also every other host and the paths between the ranks.
ExitStatus check_machine(const CheckupOptions& options, Format format);

}  // namespace tutti::cli
