#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

struct PlanCommand {
  const CLI::App* app = nullptr;
  std::function<ExitStatus()> run;  ///< Once the arguments are parsed.
};

PlanCommand add_plan_command(CLI::App& app);

}  // namespace tutti::cli
