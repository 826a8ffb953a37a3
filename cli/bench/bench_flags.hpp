#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

CLI::App* add_bench_command(CLI::App& app, SharedOptions& shared, BenchOptions& options);

}  // namespace tutti::cli
