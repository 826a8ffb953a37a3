#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace tutti::cli {

/// A command that keeps its own options.
struct Subcommand {
  const CLI::App* app = nullptr;
  std::function<ExitStatus()> run;  ///< Once the arguments are parsed.
};

}  // namespace tutti::cli
