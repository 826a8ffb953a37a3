#include "validation/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "models/placement.hpp"
#include "runtime/environment.hpp"

namespace tutti {
namespace {

/// The names of a launcher's variables.
struct Launcher {
  std::string_view name;
  const char* rank;
  const char* ranks;
  const char* local_rank;
  const char* spread;              ///< The ranks on this node; for srun, the nodes.
  std::array<const char*, 3> job;  ///< Together they tell this job from others.
};

/// One that may be started by another comes before it.
// clang-format off
constexpr std::array<Launcher, 4> launchers = {{
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE", {"PMIX_NAMESPACE"}},
    {"mpirun", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",  // MPICH gives a job no id of its own.
     {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_NUM_NODES",
     {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
}};
// clang-format on

std::filesystem::path default_id_file(const Launcher& launcher, bool one_node) {
  std::string job = std::to_string(getuid());
  for (const char* name : launcher.job) {
    if (name != nullptr) job += fmt::format(" {}", environment_text(name).value_or(""));
  }
  return (one_node ? std::filesystem::temp_directory_path() : std::filesystem::current_path()) /
         fmt::format(".tutti-{:016x}", std::hash<std::string>()(job));
}

}  // namespace

std::optional<Launch> detect_launch() {
  const auto* launcher = std::ranges::find_if(launchers, [](const Launcher& known) {
    return std::ranges::all_of(std::array{known.rank, known.ranks, known.local_rank, known.spread},
                               [](const char* name) { return environment_text(name).has_value(); });
  });
  if (launcher == launchers.end()) return std::nullopt;

  Launch launch{launcher->name};
  launch.ranks = *environment_count(launcher->ranks, 1, max_job_ranks);
  const bool is_srun = launcher->name == "srun";
  // Such a step is how Slurm's users get a shell on a node.
  if (is_srun && (launch.ranks == 1 || environment_text("SLURM_PTY_PORT"))) return std::nullopt;
  launch.rank = *environment_count(launcher->rank, 0, launch.ranks - 1);
  launch.local_rank = *environment_count(launcher->local_rank, 0, launch.ranks - 1);
  const int spread = *environment_count(launcher->spread, 1, launch.ranks);
  launch.local_ranks = is_srun ? (launch.ranks + spread - 1) / spread : spread;
  launch.id_file = default_id_file(*launcher, launch.local_ranks == launch.ranks);
  return launch;
}

}  // namespace tutti
