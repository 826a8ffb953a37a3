#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include <future>

#include "models/tests/scratch_folder.hpp"
#include "models/text_file.hpp"
#include "validation/results/read.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::AllOf;
using testing::Each;
using testing::Field;
using testing::HasSubstr;

// The variables that each launcher sets. {0} to {4} are the rank, ranks, local rank, local ranks and nodes.
const std::string srun =
    "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID={0} SLURM_NTASKS={1} SLURM_STEP_NUM_TASKS={1} SLURM_LOCALID={2} "
    "SLURM_STEP_NUM_NODES={4} ";
const std::string open_mpi =
    "PMIX_NAMESPACE=9 OMPI_COMM_WORLD_RANK={0} OMPI_COMM_WORLD_SIZE={1} OMPI_COMM_WORLD_LOCAL_RANK={2} "
    "OMPI_COMM_WORLD_LOCAL_SIZE={3} ";
const std::string mpich = "PMI_RANK={0} PMI_SIZE={1} MPI_LOCALRANKID={2} MPI_LOCALNRANKS={3} ";
const std::string torchrun =
    "TORCHELASTIC_RUN_ID=none MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 RANK={0} WORLD_SIZE={1} LOCAL_RANK={2} "
    "LOCAL_WORLD_SIZE={3} ";
const std::string srun_of_launchers =
    "SLURM_JOB_ID=7 SLURM_STEP_ID=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=5 SLURM_LOCALID=0 SLURM_STEP_NUM_NODES=5 ";

struct Exit {
  int status = 0;
  std::string out;
  std::string err;
};

auto refusal(const std::string& message) {
  return AllOf(Field(&Exit::status, 2), Field(&Exit::out, ""), Field(&Exit::err, HasSubstr(message)));
}

class Launched : public testing::Test {
 protected:
  Launched() { fs::create_directory(meeting_); }

  std::future<Exit> start(const std::string& variables, const std::string& arguments) {
    const std::string log = folder_.path(std::to_string(++started_));
    const std::string command =
        fmt::format("cd '{0}'; env TMPDIR='{0}' NCCL_SOCKET_IFNAME=lo {1} '{2}' >'{3}.out' 2>'{3}.err' {4} {5}",
                    meeting_, variables, program_, log, command_, arguments);
    return std::async(std::launch::async, [command, log] {
      const int status = std::system(command.c_str());
      return Exit{WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(log + ".out", 1 << 20),
                  read_file(log + ".err", 1 << 20)};
    });
  }

  static std::string seat(const std::string& launcher, int rank, int ranks, int nodes = 1) {
    return fmt::format(fmt::runtime(launcher), rank, ranks, rank % (ranks / nodes), ranks / nodes, nodes);
  }

  /// A process for each of `arguments`.
  std::vector<Exit> run(const std::string& launcher, const std::vector<std::string>& arguments, int nodes = 1) {
    std::vector<std::future<Exit>> processes;
    for (int rank = 0; rank < std::ssize(arguments); ++rank) {
      processes.push_back(start(seat(launcher, rank, static_cast<int>(arguments.size()), nodes), arguments[rank]));
    }
    std::vector<Exit> exits;
    for (std::future<Exit>& process : processes) exits.push_back(process.get());
    return exits;
  }

  /// What rank 0 printed.
  std::string output_of(const std::string& launcher, int ranks, const std::string& arguments, int nodes = 1,
                        int status = 0) {
    const std::vector<Exit> exits = run(launcher, std::vector(ranks, arguments), nodes);
    for (const Exit& exit : exits) {
      EXPECT_EQ(exit.status, status) << exit.err;
      EXPECT_TRUE(&exit == &exits.front() || (exit.out + exit.err).empty()) << exit.out << exit.err;
    }
    EXPECT_TRUE(fs::is_empty(meeting_));
    return exits.front().out;
  }

  void use_faulty_library() {
    program_ = folder_.write("bin/tutti", "");
    fs::copy_file(TUTTI_PROGRAM, program_, fs::copy_options::overwrite_existing);
    fs::copy_file(TUTTI_FAULTY_LIBRARY, folder_.write("lib/libtutti.so", ""), fs::copy_options::overwrite_existing);
  }

  ScratchFolder folder_;
  std::string meeting_ = folder_.path("meeting");
  std::string program_ = TUTTI_PROGRAM;
  std::string command_ = "bench --backend host -w 1 -n 1 --batches 3";
  int started_ = 0;
};

TEST_F(Launched, EveryLauncherGivesOneCheckedReport) {
  for (const std::string& launcher :
       {srun, open_mpi, mpich, torchrun, srun_of_launchers + torchrun, srun_of_launchers + open_mpi}) {
    SCOPED_TRACE(launcher);
    const json report = json::parse(output_of(launcher, 3, "--ranks 3 --sizes 0,4100 --algo ring --format json"));
    EXPECT_EQ(report["ranks"], 3);
    EXPECT_EQ(report["nodes"], 1);
    EXPECT_EQ(report["results"][1]["algo"], "ring");
    EXPECT_EQ(report["results"][1]["wrong"], 0);
  }
}

TEST_F(Launched, TokensAreCheckedAcrossProcesses) {
  const json report = json::parse(output_of(torchrun, 3, "--collective combine --tokens 9 --hidden 64 --format json"));
  EXPECT_EQ(report["ranks"], 3);
  EXPECT_EQ(report["results"][0]["tokens"], 9);
  EXPECT_EQ(report["results"][0]["wrong"], 0);
}

TEST_F(Launched, NodesAreRecordedInEveryFormat) {
  const std::string call = "--collective scatter --root 3 --sizes 4K ";
  EXPECT_EQ(json::parse(output_of(srun, 4, call + "--format json", 2))["nodes"], 2);
  EXPECT_THAT(output_of(mpich, 4, call, 2), HasSubstr("with 4 ranks on the host across 2 nodes,"));
  const Results results = read_results(folder_.write("times.csv", output_of(torchrun, 2, "--sizes 4K --format csv")));
  const Measurement& row = results.measurements.at(0);
  EXPECT_EQ(std::tuple(row.nodes, row.ranks, row.shares_gpus), std::tuple(1, 2, true));
}

TEST_F(Launched, WrongElementsAddUpAndTheSlowestRankGivesTheTime) {
  use_faulty_library();
  const std::string arguments = "--ranks 3 --sizes 1K --format json";
  for (const std::string& report : {output_of(open_mpi, 3, arguments, 1, 1), start("", arguments).get().out}) {
    const json result = json::parse(report)["results"][0];
    EXPECT_EQ(result["wrong"], 4) << "two ranks, out of place and in place";
    EXPECT_GE(result["time_us"], 20'000);
  }
}

TEST_F(Launched, AnotherLibraryIsTimedToo) {
  const json report = json::parse(output_of(srun, 2, "--sizes 1K --format json --against '" TUTTI_FAULTY_LIBRARY "'"));
  EXPECT_GE(report["results"][0]["peer"]["time_us"], 20'000);
}

TEST_F(Launched, OneRanksErrorEndsAllAlike) {
  EXPECT_THAT(run(srun, {"--sizes 1K", "--sizes 1K --against ./missing.so"}), Each(refusal("rank 1: cannot load")));
  EXPECT_THAT(run(srun, {"--sizes 1K --format json >/dev/full", "--sizes 1K"}), Each(refusal("cannot write the")));
}

TEST_F(Launched, BadUsageIsRefusedOnEveryRank) {
  EXPECT_THAT(run(torchrun, {"--ranks 4", "--ranks 4"}), Each(refusal("--ranks is 4, but torchrun started 2")));
  EXPECT_THAT(run(mpich, {"--id-file no/id", "--id-file no/id"}), Each(refusal("cannot write 'no/id.")));
  EXPECT_THAT(start(seat(mpich, 2, 2), "").get(), refusal("PMI_RANK"));
  EXPECT_THAT(start("", "--id-file id").get(), refusal("--id-file is for processes"));
}

TEST_F(Launched, SlurmsShellsRunThreads) {
  for (const std::string& shell : {std::string("SLURM_JOB_ID=7 SLURM_NTASKS=8 SLURM_PROCID=0 SLURM_LOCALID=0"),
                                   seat(srun, 0, 1), seat(srun, 0, 8) + "SLURM_PTY_PORT=1"}) {
    EXPECT_EQ(json::parse(start(shell, "--ranks 3 --sizes 1K --format json").get().out)["ranks"], 3) << shell;
  }
}

TEST_F(Launched, AMissingRankIsNamed) {
  const std::string impatient = srun + "TUTTI_INIT_TIMEOUT=1";
  std::future<Exit> last = start(seat(impatient, 2, 3), "");
  EXPECT_THAT(start(seat(impatient, 0, 3), "").get(), refusal("for rank 1 at"));
  EXPECT_THAT(last.get(), refusal("for rank 0 at"));
  EXPECT_TRUE(fs::is_empty(meeting_));
}

TEST_F(Launched, AKilledJobsFilesArePrivateAndMisleadNobody) {
  // Rank 1 is killed once it has asked, and rank 0 once it has answered.
  const std::string arguments = "--sizes 1K --id-file id ";
  for (const int rank : {1, 0}) {
    const std::string killer =
        fmt::format("& until [ $(cat id.{} | wc -c) -gt 20 ]; do sleep 0.01; done 2>&-; kill -9 $!", rank);
    start(seat(srun, rank, 2), arguments + killer).get();
    EXPECT_EQ(fs::status(fmt::format("{}/id.{}", meeting_, rank)).permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
  }
  EXPECT_THAT(start(seat(srun, 1, 2) + "TUTTI_INIT_TIMEOUT=1", arguments).get(), refusal("for rank 0 at"));
  EXPECT_THAT(output_of(srun, 2, arguments), HasSubstr("with 2 ranks"));
}

TEST_F(Launched, AUsersOwnFileIsLeftAlone) {
  const std::string path = folder_.write("meeting/notes.0", "mine");
  EXPECT_THAT(start(seat(srun, 0, 2), "--id-file notes").get(), refusal("is in the way"));
  EXPECT_EQ(read_file(path, 100), "mine");
}

class Checkup : public Launched {
 protected:
  Checkup() { command_ = "doctor --backend host"; }

  /// Real times may draw a finding on a busy machine, so either status is right.
  static json report_in(const Exit& exit) {
    json report = json::parse(exit.out);
    EXPECT_EQ(exit.status, report["healthy"] == true ? 0 : 1) << exit.err;
    return report;
  }
};

TEST_F(Checkup, AloneItNamesTheInterfaceOrWhatIsWrongWithIt) {
  EXPECT_THAT(start("", "").get().out, HasSubstr("NCCL_SOCKET_IFNAME=lo selects lo (127.0.0.1)"));
  for (const char* arguments : {"", "--ranks 2"}) {
    const Exit exit = start("NCCL_SOCKET_IFNAME=absent0", arguments).get();
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.out, HasSubstr("problem  interfaces     NCCL_SOCKET_IFNAME=absent0 admits none"));
  }
}

TEST_F(Checkup, ALaunchersRanksTimeEveryPairAndLeaveAlike) {
  const std::vector<Exit> exits = run(torchrun, std::vector<std::string>(3, "--size 100K --format json"));
  const json report = report_in(exits.front());
  EXPECT_THAT(exits, Each(Field(&Exit::status, exits.front().status)));
  EXPECT_EQ(exits.back().out, "");
  EXPECT_EQ(report["hosts"][0]["ranks"], json({0, 1, 2}));
  ASSERT_EQ(report["paths"].size(), 3);
  for (const json& path : report["paths"]) EXPECT_EQ(path["wrong"], 0);
}

TEST_F(Checkup, NamesTheRankWhoseDataArrivesWrong) {
  use_faulty_library();
  const Exit exit = start("NCCL_HOSTID=here", "--ranks 3 --size 1K").get();
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.out, HasSubstr("rank 1 on here to its neighbours: 2 paths delivered"));
}

TEST_F(Checkup, RefusesBadUsage) {
  EXPECT_THAT(start("", "--topology hgx-h100").get(), refusal("add --ranks"));
  EXPECT_THAT(start("", "--ranks 2 --topology hgx-h100").get(), refusal("hgx-h100 is not of this backend"));
  EXPECT_THAT(start("", "--ranks 2 --set nic.bandwith=1GB/s").get(), refusal("did you mean"));
}

}  // namespace
}  // namespace tutti
