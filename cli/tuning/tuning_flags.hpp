#pragma once

#include <CLI/App.hpp>

#include "cli/tuning/tuning_commands.hpp"

namespace tutti::cli {

CLI::App* add_tune_command(CLI::App& app, SharedOptions& shared, TuneOptions& options);
CLI::App* add_check_command(CLI::App& app, SharedOptions& shared, BenchOptions& bench, CheckOptions& options);

}  // namespace tutti::cli
