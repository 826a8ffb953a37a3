#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

CLI::App* add_sim_command(CLI::App& app, SharedOptions& shared, SimOptions& options);
CLI::App* add_compare_command(CLI::App& app, SharedOptions& shared, SimOptions& options);

}  // namespace tutti::cli
