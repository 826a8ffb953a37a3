#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"
#include "validation/serving/rows.hpp"

namespace tutti::cli {

struct PlanCommand {
  const CLI::App* app = nullptr;
  std::function<ExitStatus()> run;  ///< Once the arguments are parsed.
};

PlanCommand add_plan_command(CLI::App& app);

/// For `tutti validate`.
void add_served_options(CLI::App& command, serving::Subject& subject);

}  // namespace tutti::cli
