#pragma once

#include <CLI/App.hpp>

#include "cli/subcommand.hpp"

namespace tutti::cli {

Subcommand add_diff_command(CLI::App& app);

}  // namespace tutti::cli
