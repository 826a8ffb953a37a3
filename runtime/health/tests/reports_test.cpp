// What users of NCCL have reported, as it should go.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "models/tests/scratch_folder.hpp"
#include "runtime/tests/any_backend.hpp"

namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using tutti::ScopedVariable;

class Troubles : public AnyBackend {
 protected:
  static ncclResult_t async_error(ncclComm_t comm) {
    ncclResult_t error = ncclInternalError;
    EXPECT_EQ(ncclCommGetAsyncError(comm, &error), ncclSuccess);
    return error;
  }
  static std::string await_error(const Rank& rank, ncclResult_t expected) {
    while (async_error(rank.comm) == ncclSuccess) std::this_thread::sleep_for(5ms);
    EXPECT_EQ(async_error(rank.comm), expected);
    return ncclGetLastError(rank.comm);
  }
  /// Of a call that has ended, whether it returned the error or met it on the GPU.
  static std::string disagreement_in(ncclResult_t result, const Rank& rank) {
    rank.wait();
    EXPECT_EQ(result != ncclSuccess ? result : async_error(rank.comm), ncclInvalidUsage);
    return ncclGetLastError(rank.comm);
  }
  static std::string whereabouts(int rank) {
    return fmt::format("rank {} \\([^,]+, {}\\)", rank, on_gpu() ? "GPU 0" : "process [0-9]+");
  }

  [[nodiscard]] std::string contents(const std::string& name) const {
    std::ifstream file(folder_ / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  /// While it lasts, the log goes to the file "log".
  [[nodiscard]] std::shared_ptr<void> keep_log() const {
    std::filesystem::create_directories(folder_);
    setenv("NCCL_DEBUG", "WARN", 1);
    setenv("NCCL_DEBUG_FILE", (folder_ / "log").c_str(), 1);
    ncclResetDebugInit();
    return {nullptr, [](void* /*nothing*/) {
              unsetenv("NCCL_DEBUG");
              unsetenv("NCCL_DEBUG_FILE");
              ncclResetDebugInit();
            }};
  }

  tutti::ScratchFolder scratch_;
  std::filesystem::path folder_ = scratch_.path("records");  // The runtime must make it.
  ScopedVariable records_{"TUTTI_FLIGHT_DIR", folder_.c_str()};
};
INSTANTIATE_TEST_SUITE_P(, Troubles, testing::Values(RanksAs::threads, RanksAs::gpu), name_of_setting);

TEST_P(Troubles, CountsThatDifferNameTheCallTheRankAndBothValues) {
  for (const std::size_t odd : {1000, 1'000'000}) {
    on_ranks(4, [&](Rank& rank) {
      float* data = rank.put(std::vector<float>(1'000'000));
      EXPECT_EQ(sum_over(rank.comm, rank, 1), 4);
      const auto result =
          ncclAllReduce(data, data, rank.id == 2 ? odd : 1024, ncclFloat, ncclSum, rank.comm, rank.stream);
      EXPECT_THAT(disagreement_in(result, rank),
                  AllOf(HasSubstr("ranks disagree on the count of call 1: "), HasSubstr("all_reduce of 1024 float"),
                        ContainsRegex(whereabouts(2) + fmt::format(" made all_reduce of {} float with sum", odd))));
    });
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 8) << "each rank writes its record";
}

TEST_P(Troubles, TypesThatDifferAreBothNamed) {
  for (const ncclDataType_t odd : {ncclBfloat16, ncclInt32}) {
    on_ranks(2, [&](Rank& rank) {
      float* data = rank.put(std::vector<float>(1));
      const auto result = ncclAllReduce(data, data, 1, rank.id == 1 ? odd : ncclFloat, ncclSum, rank.comm, rank.stream);
      EXPECT_THAT(disagreement_in(result, rank), AllOf(HasSubstr("on the type of call 0"), HasSubstr("of 1 float with"),
                                                       HasSubstr(odd == ncclInt32 ? "1 int32" : "1 bfloat16")));
    });
  }
}

TEST_P(Troubles, RanksThatEachTakeThemselvesForTheRootAreToldThoughNoneWaits) {
  on_ranks(2, [&](Rank& rank) {
    int* data = rank.put(std::vector(4, rank.id));
    ncclBcast(data, 4, ncclInt32, rank.id, rank.comm, rank.stream);
    EXPECT_THAT(await_error(rank, ncclInvalidUsage), AllOf(HasSubstr("at root 0"), HasSubstr("at root 1")));
  });
}

TEST_P(Troubles, ForcedAlgorithmsThatDifferAreFound) {
  on_ranks(3, [&](Rank& rank) {
    int* data = rank.put(std::vector(4096, 1));
    ASSERT_NCCL(tuttiCommForce(rank.comm, {"ring", rank.id == 1 ? "ll" : "simple", 1}));
    const auto result = ncclAllReduce(data, data, 4096, ncclInt32, ncclSum, rank.comm, rank.stream);
    EXPECT_THAT(disagreement_in(result, rank), AllOf(HasSubstr("forced algorithm"), ContainsRegex(whereabouts(1))));
  });
}

TEST_P(Troubles, ASlowRankIsNamedOnceAndNeverFailed) {
  const ScopedVariable warning("TUTTI_SLOW_WARNING", "1");
  const auto log = keep_log();
  on_ranks(3, [&](Rank& rank) {
    if (rank.id == 1) {
      while (contents("log").find("still waiting") == std::string::npos) std::this_thread::sleep_for(20ms);
      std::this_thread::sleep_for(1200ms);
      ASSERT_NCCL(tuttiCommWriteFlightRecord(rank.comm, (folder_ / "late").c_str()));
    }
    EXPECT_EQ(sum_over(rank.comm, rank, 1), 3);
    EXPECT_EQ(async_error(rank.comm), ncclSuccess);
    if (rank.id == 0) tuttiCommWriteFlightRecord(rank.comm, (folder_ / "done").c_str());
  });
  const std::string text = contents("log");
  EXPECT_THAT(text, ContainsRegex("ranks 0 and 2 are running call 0 .all_reduce of 1 int32 with sum.; " +
                                  whereabouts(1) + " has never made it"));
  EXPECT_EQ(text.find("still waiting"), text.rfind("still waiting"));
  EXPECT_THAT(contents("late"), HasSubstr(R"("state":"idle","collectives":0,"transfers":0,"calls":[]})"));
  EXPECT_THAT(contents("done"), HasSubstr(R"({"call":0,"collective":"all_reduce","op":"sum","root":0,"count":1,)"));
}

TEST_P(Troubles, ThreeCommunicatorsInOneOrderFinish) {
  on_ranks(3, [&](Rank& rank) {
    std::array<ncclComm_t, 3> comms = {rank.comm};
    std::array<cudaStream_t, 3> streams{};
    std::array<int*, 3> data{};
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.maxCTAs = 8;  // All ranks' kernels must fit on the one GPU.
    for (std::size_t i = 0; i < comms.size(); ++i) {
      data[i] = rank.put(std::vector(100'000, 1));
      if (i > 0) ncclCommSplit(rank.comm, 0, rank.id, &comms[i], &config);
#ifdef TUTTI_HAS_GPU
      if (on_gpu()) cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
#endif
    }
    rank.quiet();
    for (int call = 0; call < 15; ++call) {
      const int i = call % 3;
      ASSERT_NCCL(ncclAllReduce(data[i], data[i], i == 0 ? 10 : 100'000, ncclInt32, ncclSum, comms[i], streams[i]));
    }
    for (ncclComm_t comm : comms) ASSERT_NCCL(ncclCommFinalize(comm));
    for (int* sums : data) EXPECT_EQ(rank.get(sums, 1)[0], 3 * 3 * 3 * 3 * 3);
    rank.quiet();
    for (ncclComm_t comm : std::span(comms).subspan(1)) ASSERT_NCCL(ncclCommDestroy(comm));
  });
}

TEST_P(Troubles, TwoCommunicatorsThatAreStuckAreAbortedInTurn) {
  std::array<std::array<ncclComm_t, 2>, 2> comms{};
  const std::array<int, 2> devices{};
  for (auto& pair : comms) ASSERT_NCCL(ncclCommInitAll(pair.data(), 2, devices.data()));
  std::array<Rank, 2> memories = {Rank(on_gpu(), 4096, nullptr), Rank(on_gpu(), 4096, nullptr)};
  std::array<std::jthread, 2> stuck;
  for (std::size_t i = 0; i < stuck.size(); ++i) {
    std::byte* data = memories[i].reserve(4);
    stuck[i] = std::jthread(
        [&, i, data] { ncclAllReduce(data, data, 1, ncclInt32, ncclSum, comms[i][0], memories[i].stream); });
  }
  std::filesystem::create_directories(folder_);
  for (auto& pair : comms) {
    do {
      std::this_thread::sleep_for(150ms);
      ASSERT_NCCL(tuttiCommWriteFlightRecord(pair[0], (folder_ / "now").c_str()));
    } while (contents("now").find(R"("waiting":{"call":0,)") == std::string::npos);
  }
  for (auto& pair : comms) ASSERT_NCCL(ncclCommAbort(pair[0]));
  for (std::size_t i = 0; i < stuck.size(); ++i) {
    stuck[i].join();
    memories[i].comm = comms[i][1];
    EXPECT_THAT(await_error(memories[i], ncclRemoteError),
                ContainsRegex(whereabouts(0) + " was aborted in the middle of call 0"));
    ASSERT_NCCL(ncclCommAbort(comms[i][1]));
  }
}

TEST_P(Troubles, AVerdictPassesARankThatHasLeftOnItsWayToTheRest) {
  if (on_gpu()) GTEST_SKIP() << "too many ranks for one GPU";
  constexpr int ranks = 20;  // Ranks 8 to 15 are reached through rank 0.
  on_ranks(
      ranks,
      [](Rank& rank) {
        int* data = rank.put(std::vector(2, 1));
        if (rank.id == 0) return;
        EXPECT_EQ(ncclAllReduce(data, data, 1, ncclInt32, ncclSum, rank.comm, nullptr), ncclRemoteError);
        EXPECT_THAT(ncclGetLastError(nullptr), ContainsRegex("^" + whereabouts(0) + " has left"));
      },
      4096);
}

TEST_P(Troubles, DiagnosticsRunAtInitAndAreNotCounted) {
  const ScopedVariable diagnostics("NCCL_RUN_DIAGNOSTICS", "1");
  on_ranks(3, [&](Rank& rank) {
    unsigned long long sent = 0;
    for (const int peer : {rank.next(), rank.previous()}) {
      ASSERT_NCCL(tuttiCommBytesSent(rank.comm, peer, &sent));
      EXPECT_GT(sent, 1'000'000);
    }
    EXPECT_EQ(sum_over(rank.comm, rank, 1), 3);
    if (rank.id == 0) tuttiCommWriteFlightRecord(rank.comm, nullptr);
  });
  EXPECT_THAT(contents(std::filesystem::directory_iterator(folder_)->path()),
              HasSubstr(R"("collectives":1,"transfers":0)"));
}

}  // namespace
