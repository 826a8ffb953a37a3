#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

struct DiffCommand {
  const CLI::App* app = nullptr;
  std::function<ExitStatus()> run;  ///< Once the arguments are parsed.
};

DiffCommand add_diff_command(CLI::App& app);

}  // namespace tutti::cli
