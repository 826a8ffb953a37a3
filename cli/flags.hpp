#pragma once

#include <CLI/CLI.hpp>

#include "cli/options.hpp"
#include "models/placement.hpp"

namespace tutti::cli {

inline const std::string ranks_help = "Ranks on one node, which share its GPU if it has only one";
inline const std::string direct_help = "Tutti's ranks can use each other's buffers, in one process or as windows";

/// A whole number in decimal, whatever zeros lead it.
template <class Target>
CLI::Option* add_count(CLI::App& command, const std::string& name, Target& target, int least, const std::string& help) {
  const auto parse = [&target, least, name](const std::string& text) {
    try {
      target = parse_count(text, least, 1'000'000);
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, parse, help)->type_name("N");
}

inline void add_set_option(CLI::App& command, std::vector<std::string>& overrides) {
  command.add_option("--set", overrides, "Override a value of the topology")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
}

inline void add_id_file_option(CLI::App& command, std::optional<std::string>& id_file) {
  command.add_option("--id-file", id_file, "Under a launcher, where the ranks meet: a path that all nodes share")
      ->type_name("PATH");
}

/// The options of every command that puts a job on a topology.
inline void add_job_options(CLI::App& command, JobSize& size, std::vector<std::string>& overrides) {
  add_count(command, "--nodes", size.nodes, 1, "Nodes in the job");
  add_count(command, "--gpus-per-node", size.gpus_per_node, 1, "GPUs used in each node");
  add_count(command, "--gpus", size.gpus, 1, "GPUs in the job");
  add_set_option(command, overrides);
}

/// The type, the operator, the root, what is forced, and the format.
void add_call_options(CLI::App& command, SharedOptions& options);
/// Those, with the collective, the sizes and the tokens.
void add_shared_options(CLI::App& command, SharedOptions& options, const std::string& default_last_size);

}  // namespace tutti::cli
