#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace tutti {

/// This process's place in a job that mpirun, srun or torchrun started.
struct Launch {
  std::string_view launcher;
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;
  int local_ranks = 1;
  std::filesystem::path id_file = {};  ///< Named after the job, in a folder that all its nodes are likely to share.
};

/// Reads the launchers' variables. Nothing in a plain run, even one in the shell of salloc or sbatch.
std::optional<Launch> detect_launch();

}  // namespace tutti
