// FAULT_CASES, FAULT_SEED and FAULT_AT_ONCE change the campaign; FAULT_BACKEND=cuda puts its ranks on one GPU.
#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <map>

#include "models/tests/scratch_folder.hpp"
#include "runtime/health/tests/faulty_rank.hpp"
#include "runtime/health/tests/wiring.hpp"

namespace tutti {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif
constexpr unsigned seconds_until_it_hangs = 60;

int number_in(const char* variable, int usual) {
  const char* text = std::getenv(variable);
  return text == nullptr ? usual : std::stoi(text);
}

template <class T>
T& shared_by_children() {
  return *new (mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) T{};
}

enum class Path : std::uint8_t { shared_memory, loopback, namespaces };

/// Runs one case, in a process of its own.
class Director {
 public:
  Director(const FaultCase& job, Path path, const Oracle& oracle) : job_(job), path_(path), oracle_(oracle) {}

  /// Returns the longest that a rank took to see the error.
  FaultClock::duration run() {
    EXPECT_TRUE(path_ != Path::namespaces || wiring::become_the_switch());
    for (int rank = 0; rank < job_.ranks; ++rank) ranks_.push_back(fork_child([this, rank] { play(rank); }));
    if (path_ == Path::namespaces) wire();
    if (job_.fault == Fault::stop) resume_once_the_log_names_the_victim();
    if (job_.fault == Fault::cut) {
      wait_for([&] { return stage_.awaits_the_cut.load(); });
      EXPECT_TRUE(wiring::cut(job_.victim));
      stage_.is_cut = true;
    }
    for (int rank = 0, status = 0; rank < job_.ranks; ++rank) {
      waitpid(ranks_[rank], &status, 0);
      EXPECT_EQ(status, job_.fault == Fault::kill && rank == job_.victim ? SIGALRM : 0) << "rank " << rank;
    }
    examine_what_is_left();
    const auto fault =
        job_.is_a_disagreement() ? std::ranges::max(stage_.reached_the_call) : stage_.reached_the_call[job_.victim];
    return std::ranges::max(stage_.saw_the_error) - fault;
  }

 private:
  void play(int rank) {
    alarm(seconds_until_it_hangs);
    dup2(open((folder_ / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600), STDERR_FILENO);
    const char* backend = std::getenv("FAULT_BACKEND");
    setenv("TUTTI_BACKEND", backend == nullptr ? "host" : backend, 1);
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
    setenv("NCCL_SOCKET_IFNAME", path_ == Path::namespaces ? "=eth0" : "=lo", 1);
    setenv("NCCL_IB_HCA", "=none", 1);
    setenv("TUTTI_FLIGHT_DIR", folder_.c_str(), 1);
    if (job_.fault == Fault::stop || job_.fault == Fault::cut) setenv("TUTTI_PEER_TIMEOUT", "1", 1);
    if (job_.fault == Fault::stop) setenv("TUTTI_SLOW_WARNING", "2", 1);
    if (path_ != Path::shared_memory) setenv("NCCL_HOSTID", std::to_string(rank).c_str(), 1);
    if (path_ == Path::namespaces) {
      ASSERT_TRUE(wiring::leave_the_network());
      ++stage_.isolated;
      wait_for([&] { return stage_.is_wired.load(); });
      ASSERT_TRUE(wiring::bring_up(rank));
    }
    // UCX 1.13 fails an assertion of its own if a connection ends while it is being made.
    const bool connects_first = path_ != Path::shared_memory && job_.is_an_error();
    FaultyRank(job_, rank, stage_, oracle_, backend != nullptr)
        .run(path_ == Path::shared_memory && !is_sanitized, connects_first);
  }

  void wire() {
    wait_for([&] { return stage_.isolated == job_.ranks; });
    std::string cables;
    for (int rank = 0; rank < job_.ranks; ++rank) cables += wiring::cable_to(rank, ranks_[rank]);
    EXPECT_TRUE(wiring::run_ip(cables));
    stage_.is_wired = true;
  }

  [[nodiscard]] std::string log() const {
    std::ifstream file(folder_ / "log");
    return {std::istreambuf_iterator<char>(file), {}};
  }

  void resume_once_the_log_names_the_victim() const {
    const testing::Matcher<std::string> names_it =
        testing::ContainsRegex(fmt::format("still waiting after [^\n]*rank {} \\([^)]*\\) is stopped", job_.victim));
    int status = 0;
    waitpid(ranks_[job_.victim], &status, WUNTRACED);
    while (!names_it.Matches(log())) usleep(50'000);
    kill(ranks_[job_.victim], SIGCONT);
  }

  void examine_what_is_left() const {
    const auto records = std::ranges::count_if(std::filesystem::directory_iterator(folder_),
                                               [](const auto& file) { return file.path().extension() == ".json"; });
    const int missing = job_.fault == Fault::kill || job_.fault == Fault::leave ? 1 : 0;
    EXPECT_EQ(records, job_.is_an_error() ? job_.ranks - missing : 0);
    EXPECT_TRUE(job_.fault != Fault::none || log().empty());
    if (testing::Test::HasFailure()) std::fputs(log().c_str(), stdout);
  }

  const FaultCase& job_;
  Path path_;
  const Oracle& oracle_;
  Stage& stage_ = shared_by_children<Stage>();
  ScratchFolder scratch_;
  std::filesystem::path folder_ = scratch_.path("");
  std::vector<pid_t> ranks_;
};

class Campaign {
 public:
  explicit Campaign(Path path) : path_(path) {}

  /// The faults take turns.
  void run(int cases, const std::vector<Fault>& faults) {
    const int first = number_in("FAULT_SEED", 0);
    const int end = first + number_in("FAULT_CASES", is_sanitized ? std::min(cases, 15) : cases);
    for (int seed = first; seed < end; ++seed) {
      if (std::ssize(running_) == number_in("FAULT_AT_ONCE", 10)) await_one();
      start(FaultCase(seed, faults[seed % faults.size()]));
    }
    while (!running_.empty()) await_one();
    EXPECT_THAT(failures_, testing::IsEmpty());
    for (const Fault fault : faults) {
      const auto index = static_cast<std::size_t>(fault);
      if (slowest_[index] > 0)
        fmt::print("{}: all ranks knew within {} ms\n", fault_names[index], slowest_[index].load());
    }
  }

 private:
  void start(const FaultCase& job) {
    const Oracle& oracle = oracles_.try_emplace(job.ranks, job.ranks).first->second;
    const auto index = static_cast<std::size_t>(job.fault);
    const pid_t director = fork_child([&] {
      setpgid(0, 0);
      alarm(seconds_until_it_hangs + 5);
      const auto time = std::chrono::ceil<std::chrono::milliseconds>(Director(job, path_, oracle).run()).count();
      slowest_[index] = std::max(slowest_[index].load(), time);
    });
    running_[director] = fmt::format("seed {}: {} on rank {} of {}, at {}", job.seed, fault_names[index], job.victim,
                                     job.ranks, job.calls[job.at].description());
  }

  /// Failures are kept for the end, since later children would inherit them.
  void await_one() {
    int status = 0;
    const pid_t director = wait(&status);
    kill(-director, SIGKILL);
    if (status != 0) failures_.push_back(running_[director]);
    running_.erase(director);
  }

  Path path_;
  std::map<int, Oracle> oracles_;
  std::map<pid_t, std::string> running_;
  std::array<std::atomic<std::int64_t>, fault_names.size()>& slowest_ =
      shared_by_children<std::array<std::atomic<std::int64_t>, fault_names.size()>>();
  std::vector<std::string> failures_;
};

void expect_to_pass(Path path, int cases, bool with_faults) {
  std::vector<Fault> faults;
  for (std::size_t index = 0; index < fault_names.size(); ++index) {
    const auto fault = static_cast<Fault>(index);
    if ((fault != Fault::none) == with_faults && (fault != Fault::cut || path == Path::namespaces))
      faults.push_back(fault);
  }
  Campaign(path).run(cases, faults);
}

TEST(Campaign, FaultsOverSharedMemory) {
  expect_to_pass(Path::shared_memory, 168, true);
}

TEST(Campaign, HealthyRunsOverSharedMemory) {
  expect_to_pass(Path::shared_memory, 180, false);
}

#ifdef TUTTI_HAS_UCX
Path path_between_hosts() {
  int status = 0;
  waitpid(fork_child([] { _exit(wiring::become_the_switch() ? 0 : 1); }), &status, 0);
  if (status != 0)
    std::puts("Network namespaces are not permitted here, so the hosts share loopback, and no link is cut.");
  return status == 0 ? Path::namespaces : Path::loopback;
}

TEST(Campaign, FaultsOverUcx) {
  expect_to_pass(path_between_hosts(), 45, true);
}

TEST(Campaign, HealthyRunsOverUcx) {
  expect_to_pass(path_between_hosts(), 33, false);
}
#endif

}  // namespace
}  // namespace tutti
