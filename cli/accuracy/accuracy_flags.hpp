#pragma once

#include <CLI/App.hpp>

#include "cli/accuracy/accuracy_commands.hpp"

namespace tutti::cli {

CLI::App* add_validate_command(CLI::App& app, ValidateOptions& options);
CLI::App* add_calibrate_command(CLI::App& app, CalibrateOptions& options);

}  // namespace tutti::cli
