#include "cli/topo_commands.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "models/topology_file.hpp"

namespace tutti::cli {
namespace {

void list_presets() {
  for (const std::string_view name : preset_names()) {
    fmt::print("{:<18}{}\n", name, load_topology(std::string(name)).description);
  }
}

}  // namespace

CLI::App* add_topo_commands(CLI::App& app) {
  CLI::App* topo = app.add_subcommand("topo", "Look at topologies")->require_subcommand(1);
  topo->add_subcommand("list", "Name the presets")->callback(list_presets);
  return topo;
}

}  // namespace tutti::cli
