// `tutti doctor` on what the runtime itself leaves and answers.
#include <fmt/ranges.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "cli/tests/cli_fixture.hpp"
#include "runtime/tests/ranks.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

class RealJob : public Cli {
 protected:
  void TearDown() override {
    for (const pid_t child : children_) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
  }

  void start(int ranks, const RankBody& body) { children_ = fork_ranks(0, ranks, body).children; }
  void finish() {
    for (const pid_t child : std::exchange(children_, {})) waitpid(child, nullptr, 0);
  }
  nlohmann::json findings_of(const std::string& arguments) {
    return nlohmann::json::parse(tutti("doctor --format json " + arguments).out)["findings"];
  }
  [[nodiscard]] std::string live() const { return fmt::format("--live --pid {}", fmt::join(children_, ",")); }

  static void add_up(ncclComm_t comm, std::size_t count) {
    std::vector<int> data(count);
    ncclAllReduce(data.data(), data.data(), count, ncclInt32, ncclSum, comm, nullptr);
  }

  std::vector<pid_t> children_;
  ScopedVariable backend_{"TUTTI_BACKEND", "host"};
  ScopedVariable records_{"TUTTI_FLIGHT_DIR", folder_.path("records")};
};

/// How many bytes the endpoint of a process gives to a user, or -1 where it has none.
ssize_t answer_to(uid_t user, pid_t process) {
  const std::string prefix = fmt::format("@tutti-doctor.{}.{}.", geteuid(), process);
  std::ifstream sockets("/proc/net/unix");
  std::string name;
  while (sockets >> name && !name.starts_with(prefix)) name.clear();
  sockaddr_un address{AF_UNIX, {}};
  if (name.empty()) return -1;
  name.copy(&address.sun_path[1], name.size() - 1, 1);
  const uid_t own = geteuid();
  const int caller = socket(AF_UNIX, SOCK_STREAM, 0);
  EXPECT_EQ(seteuid(user), 0);
  EXPECT_EQ(connect(caller, reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + name.size()), 0);
  EXPECT_EQ(seteuid(own), 0);
  send(caller, "\n", 1, MSG_NOSIGNAL);
  std::array<char, 64> answer{};
  const ssize_t bytes = std::max<ssize_t>(read(caller, answer.data(), answer.size()), 0);
  close(caller);
  return bytes;
}

TEST_F(RealJob, ACycleAcrossCommunicatorsIsShownLiveAndFromTheSavedRecords) {
  start(2, [](int rank, ncclComm_t first) {
    ncclComm_t second = nullptr;
    ncclCommSplit(first, 0, rank, &second, nullptr);
    add_up(rank == 0 ? first : second, 10 + rank);
  });
  nlohmann::json findings;
  for (int tries = 0; tries < 100 && (findings.empty() || findings[0]["kind"] != "wait_cycle"); ++tries) {
    usleep(500'000);
    findings = findings_of(live() + " -o " + folder_.path("saved"));
  }
  EXPECT_THAT(findings.dump(), testing::AllOf(testing::HasSubstr("wait_cycle"), testing::HasSubstr("all_reduce of 10 "),
                                              testing::HasSubstr("all_reduce of 11 ")));
  EXPECT_EQ(findings_of(folder_.path("saved"))[0]["kind"], "wait_cycle");
}

TEST_F(RealJob, OnlyItsOwnUserIsAnswered) {
  constexpr uid_t nobody = 65'534;
  if (geteuid() != 0 || seteuid(nobody) != 0 || seteuid(0) != 0) GTEST_SKIP() << "it cannot become another user";
  start(1, [](int /*rank*/, ncclComm_t /*comm*/) { pause(); });
  while (answer_to(0, children_[0]) < 0) usleep(10'000);
  EXPECT_GT(answer_to(0, children_[0]), 0);
  EXPECT_EQ(answer_to(nobody, children_[0]), 0);
}

TEST_F(RealJob, ItsRecordsAndItsLogsEachNameTheOddRank) {
  std::filesystem::create_directory(folder_.path("logs"));
  for (const std::size_t odd : {1024, 1000}) {
    start(4, [&](int rank, ncclComm_t parent) {
      setenv("NCCL_DEBUG", "INFO", 1);
      setenv("NCCL_DEBUG_SUBSYS", "INIT,COLL", 1);
      setenv("NCCL_DEBUG_FILE", folder_.path(fmt::format("logs/{}", rank)).c_str(), 1);
      ncclResetDebugInit();
      ncclComm_t comm = nullptr;
      ncclCommSplit(parent, 0, rank, &comm, nullptr);
      for (const std::size_t count : {std::size_t{5}, rank == 2 ? odd : 1024}) add_up(comm, count);
      ncclCommDestroy(comm);
    });
    finish();
    if (odd != 1024) break;
    EXPECT_EQ(json_of("doctor " + folder_.path("logs"))["verdict"], "fine");
  }
  for (const char* evidence : {"records", "logs"}) {
    const nlohmann::json first = findings_of(folder_.path(evidence))[0];
    EXPECT_EQ(first["kind"], "mismatch") << first;
    EXPECT_EQ(first["ranks"], nlohmann::json::array({2}));
    EXPECT_EQ(first["call"], 1);
  }
}

}  // namespace
}  // namespace tutti
