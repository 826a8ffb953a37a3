#pragma once

#include <CLI/App.hpp>

#include "cli/subcommand.hpp"
#include "validation/serving/rows.hpp"

namespace tutti::cli {

Subcommand add_plan_command(CLI::App& app);

/// For `tutti validate`.
void add_served_options(CLI::App& command, serving::Subject& subject);

}  // namespace tutti::cli
