#pragma once

#include <CLI/App.hpp>

namespace tutti::cli {

/// Adds `topo` and its subcommands, which run as they are parsed.
void add_topo_commands(CLI::App& app);

}  // namespace tutti::cli
