#include "validation/doctor/tests/fixture.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

using results::replaced;

struct Logged {
  const char* name = "AllReduce";
  int count = 1024;
  int type = 7;
  int op = 0;
  int root = 0;
  int comm = 1;
  int stream = 5;
};

/// Writes what NCCL does, for ranks on one host.
struct Job {
  int size = 4;
  bool has_threads = false;  ///< In one process, on one GPU.

  [[nodiscard]] std::string line(int rank, const std::string& text, const char* level = "INFO") const {
    return fmt::format("node:{}:{} [{}] NCCL {} {}\n", has_threads ? 100 : 100 + rank, 200 + rank, gpu(rank), level,
                       text);
  }
  [[nodiscard]] int gpu(int rank) const { return has_threads ? 0 : rank; }
  [[nodiscard]] std::string life(int rank, const char* stage, int comm = 1) const {
    return line(rank, fmt::format("ncclCommInitRankConfig comm 0x{0}0{1} rank {1} nranks {2} cudaDev {3} nvmlDev {3} "
                                  "busId {3}7000 commId 0xabc{0} - {4}",
                                  comm, rank, size, gpu(rank), stage));
  }
  [[nodiscard]] std::string lives(const char* stage, int comm = 1) const {
    std::string text;
    for (int rank = 0; rank < size; ++rank) text += life(rank, stage, comm);
    return text;
  }
  [[nodiscard]] std::string init(int comm = 1) const {
    return lives("Init START", comm) + lives("Init COMPLETE", comm);
  }
  [[nodiscard]] std::string call(int rank, const Logged& call = {}) const {
    return line(rank,
                fmt::format("{}: opCount 0 sendbuff 0x70 recvbuff (nil) count {} datatype {} op {} root {} comm "
                            "0x{}0{} [nranks={}] stream 0x{}",
                            call.name, call.count, call.type, call.op, call.root, call.comm, rank, size, call.stream));
  }
  /// By every rank but `except`.
  [[nodiscard]] std::string calls(const Logged& logged = {}, int except = -1) const {
    std::string text;
    for (int rank = 0; rank < size; ++rank) text += rank == except ? "" : call(rank, logged);
    return text;
  }
};

const Job four;
const Job two{2};

TEST_F(Doctor, FindsNothingInAHealthyLog) {
  EXPECT_EQ(examine_text(four.init() + four.calls() + four.calls({"Broadcast", 8}) + four.call(1, {"PutSignal"}) +
                         four.calls({.op = 77}, 3) + four.call(3, {.op = 91}) + four.lives("Destroy COMPLETE")),
            "");
  EXPECT_THAT(diagnosis_.gaps, testing::IsEmpty());
  EXPECT_EQ(diagnosis_.states.at(1).last_call, 2);
}

TEST_F(Doctor, NamesTheOddRankAndBothValues) {
  const std::vector<std::tuple<Logged, std::string, std::string>> cases = {
      {{"Reduce", 1000}, "count", "reduce of 1000 float, sum, root 0"},
      {{.name = "Reduce", .type = 2}, "type", "reduce of 1024 int32, sum, root 0"},
      {{.name = "Reduce", .op = 2}, "operator", "reduce of 1024 float, max, root 0"},
      {{.name = "Reduce", .root = 1}, "root", "reduce of 1024 float, sum, root 1"},
      {{"AlltoAll"}, "collective", "all_to_all of 1024 float"}};
  for (const Job& job : {four, Job{4, true}}) {
    for (const auto& [odd, field, text] : cases) {
      EXPECT_EQ(examine_text(job.init() + job.calls() + job.calls({"Reduce"}, 2) + job.call(2, odd)),
                "data mismatch/mismatch 2");
      expect_said(fmt::format("the {} of call 1 ", field));
      expect_said(fmt::format("called {}; ranks 0-1, 3 called reduce of 1024 float, sum, root 0.", text));
    }
  }
}

TEST_F(Doctor, CountsCallsAcrossFilesToFindTheRankThatIsShort) {
  for (int rank = 0; rank < 4; ++rank) {
    write(fmt::format("attempt/{}/stdout", rank),
          four.life(rank, "Init COMPLETE") + four.call(rank) + (rank == 1 ? "" : four.call(rank)));
  }
  write("config.json", R"({"layers": 3})");
  EXPECT_EQ(examine(), "hang/missing_rank 1");
  expect_said("Ranks 0, 2-3 wait in call 1 (all_reduce of 1024 float, sum)");
  expect_said("rank 1 (node, pid 101, GPU 1) never made");
  expect_said("config.json");
}

TEST_F(Doctor, RecognisesASkippedCall) {
  EXPECT_EQ(
      examine_text(four.init() + four.calls({.count = 1}, 3) + four.calls({.count = 2}) + four.calls({.count = 3})),
      "data mismatch/mismatch 3");
  expect_said("rank 3 skipped this call");
}

TEST_F(Doctor, PrintsAWaitCycle) {
  for (const Job& job : {two, Job{2, true}}) {
    EXPECT_EQ(examine_text(job.init(1) + job.init(2) + job.call(0, {.comm = 1}) + job.call(1, {.count = 7, .comm = 2})),
              "hang/wait_cycle 0");
    expect_said("Rank 0 waits in call 0 (all_reduce of 1024 float, sum) of communicator 000000000000abc1; rank 1");
    expect_said("Rank 1 waits in call 0 (all_reduce of 7 float, sum) of communicator 000000000000abc2; rank 0");
  }
}

TEST_F(Doctor, OppositeOrdersDeadlockOnlyOnOneStream) {
  const auto crossed = [](int stream) {
    const Logged second{.comm = 2, .stream = stream};
    return two.init(1) + two.init(2) + two.call(0) + two.call(0, second) + two.call(1, second) + two.call(1);
  };
  EXPECT_EQ(examine_text(crossed(5)), "hang/wait_cycle 0");
  expect_said("queued it behind another call");
  EXPECT_EQ(examine_text(crossed(6)), "");
  EXPECT_EQ(examine_text(crossed(5) + two.lives("Destroy COMPLETE", 1) + two.lives("Destroy COMPLETE", 2)), "");
}

TEST_F(Doctor, FollowsWaitsThroughSplitsToTheirCause) {
  std::string log = four.init();
  for (int rank = 0; rank < 4; ++rank) {
    log += four.line(rank,
                     fmt::format("ncclCommSplit comm 0x20{0} rank {1} nranks 2 cudaDev {0} nvmlDev {0} busId {0}7000 "
                                 "parent 0x10{0} splitCount 1 color {2} key 0 - Init COMPLETE",
                                 rank, rank % 2, rank / 2));
  }
  log += two.call(0, {.comm = 2}) + two.call(1, {.comm = 2}) + two.call(2, {.count = 9, .comm = 2});
  EXPECT_EQ(examine_text(log + four.call(0) + four.call(1)), "hang/missing_rank 1");
  expect_said("abc1/split1.1; rank 1 (node, pid 103, GPU 3) never made");
}

TEST_F(Doctor, PairsSendsWithReceives) {
  const std::string sent = two.init() + two.call(0, {.name = "Send", .root = 1});
  EXPECT_EQ(examine_text(sent + two.calls() + two.call(1, {"Recv"})), "");
  EXPECT_EQ(examine_text(sent), "hang/missing_rank 1");
  EXPECT_EQ(examine_text(sent + two.call(1, {"Recv", 9})), "data mismatch/mismatch 0 1");
  expect_said("a recv of 9 float from rank 0");
}

TEST_F(Doctor, ReadsThroughLaunchersAndGluedOutput) {
  const std::string log = four.init() + four.calls() + four.calls({}, 2);
  for (const char* prefix :
       {"[1,0]<stdout>:", "\033[36m(Worker pid=7)\033[0m ", "[rank3]: ", " 12: ", "2027-01-02T10:00:00Z "}) {
    EXPECT_EQ(examine_text(replaced(replaced(log, "node:", std::string(prefix) + "node:"), "\n", "\r\n")),
              "hang/missing_rank 2");
    expect_said("rank 2 (node, pid 102, GPU 2)");
  }
  EXPECT_EQ(examine_text("sum  -1" + four.line(2, "Bootstrap") + log), "hang/missing_rank 2");
  expect_said("rank 2 (node, pid 102, GPU 2)");
  EXPECT_EQ(examine_text(replaced(log, "stream 0x5\n", "stream 0x5")), "hang/missing_rank 2");
  EXPECT_EQ(examine_text(std::string(700'000, '.') + "\n" + log), "hang/missing_rank 2");
}

TEST_F(Doctor, NoCutInALineMakesAFinding) {
  const std::string line = two.call(0, {.count = 5});
  const std::string start = two.init() + two.calls();
  const std::string other = two.call(1, {.count = 5});
  for (std::size_t cut = 1; cut + 1 < line.size(); ++cut) {
    const std::string head = line.substr(0, cut);
    EXPECT_EQ(examine_text(fmt::format("{}{}{}{}{}", start, head, other, line.substr(cut), two.calls())), "") << head;
    EXPECT_EQ(examine_text(fmt::format("{}{}{}{}", start, other, two.call(1), head)), "") << head;
  }
}

TEST_F(Doctor, ADamagedLineHidesNoLaterFault) {
  const std::string damaged = four.call(0).substr(0, 70) + "\n";
  EXPECT_EQ(examine_text(four.init() + damaged + four.calls({}, 0) + four.calls({}, 0)), "hang/missing_rank 0");
  expect_said("damaged: 1");
}

TEST_F(Doctor, SaysWhatEvidenceIsLacking) {
  EXPECT_EQ(examine_text(four.init()), "");
  expect_said("NCCL_DEBUG_SUBSYS=INIT,COLL");
  EXPECT_EQ(examine_text(four.life(1, "Init COMPLETE") + four.call(1)), "");
  expect_said("give the files of every rank");
  EXPECT_EQ(examine_text(four.calls() + four.calls({}, 2)), "hang/missing_rank 2");
  expect_said("numbered by host");
  EXPECT_EQ(examine_text(two.calls() + two.call(0, {.comm = 2})), "");
  expect_said("cannot be told apart");
  expect_refused("loss 0.3\n", "no lines of NCCL_DEBUG=INFO");
}

TEST_F(Doctor, FindsFaultsOfSetup) {
  EXPECT_EQ(examine_text(replaced(four.lives("Init START"), four.life(2, "Init START"), "")), "init/missing_rank 2");
  EXPECT_EQ(examine_text(four.lives("Init START") + four.life(0, "Init COMPLETE")), "init/unfinished_init 1 2 3");

  EXPECT_EQ(examine_text(two.lives("Init START") + two.line(1, "socketPollConnect: No route to host", "WARN")),
            "init/unfinished_init 0 1; init/unreachable_peer");

  const std::string refusal =
      two.line(0, "Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 7000", "WARN");
  EXPECT_EQ(examine_text(replaced(two.lives("Init START"), "busId 17", "busId 07") + refusal),
            "init/duplicate_gpu 0 1");
  EXPECT_EQ(examine_text(replaced(two.init(), "busId 17", "busId 07")), "");
  expect_said("share one GPU");

  const std::string first = two.line(0, "NCCL version 2.28.9+cuda12.8") + two.init();
  EXPECT_EQ(examine_text(first + two.line(1, "NCCL version 2.28.9+cuda13.0")), "");
  EXPECT_EQ(examine_text(first + two.line(1, "NCCL version 2.32.3+cuda12.8")), "init/mixed_versions");
  expect_said("NCCL 2.32.3 on node:101");
}

TEST_F(Doctor, SocketsMatterBetweenHostsUnlessChosen) {
  const std::string log = two.line(1, "Using network Socket") + two.init();
  const auto apart = [](const std::string& text) { return replaced(text, "node:101", "far:101"); };
  EXPECT_EQ(examine_text(log), "");
  EXPECT_EQ(examine_text(apart(log)), "slowness/socket_fallback 1");
  EXPECT_EQ(examine_text(apart(log + two.line(1, "NCCL_IB_DISABLE set by environment to 1."))), "");
}

TEST_F(Doctor, ClassesWarnings) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Broadcast : invalid root 9 (root should be in the 0..2 range)", "API error/bad_argument"},
      {"socketProgress: Connection closed by remote peer far<4711>", "asynchronous error/lost_peer"},
      {"rank 1 (node, GPU 1) has died", "asynchronous error/lost_peer 1"},
      {"ranks disagree on the count", "data mismatch/mismatch"},
      {"still waiting after 60 s", "slowness/long_wait"},
      {"Tutti ignores NCCL_BUFFSIZE", ""}};
  for (const auto& [text, expected] : cases) {
    const std::string line = replaced(two.line(0, text, "WARN"), "NCCL", "misc/socket.cc:50 (progress) NCCL");
    EXPECT_EQ(examine_text(two.init() + "\n[2027-01-02 10:00:00] " + line), expected);
    expect_said("node, pid 100 logged: " + text.substr(0, 12));
  }
  EXPECT_EQ(examine_text("[rank1]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=4)\n"),
            "hang/timeout");
}

TEST_F(Doctor, TellsAStragglerFromACheckpointAndAWrongClock) {
  const auto timed = [](double (*delay)(int step)) {
    std::string log = four.init();
    for (int step = 0; step < 10; ++step) {
      for (int rank = 0; rank < 4; ++rank) {
        log += fmt::format("[2027-01-02 10:00:{:06.3f}] {}", step + (rank == 2 ? delay(step) : 0), four.call(rank));
      }
    }
    return log;
  };
  EXPECT_EQ(examine_text(timed([](int) { return 0.4; })), "slowness/straggler 2");
  expect_said("by 0.40 s on average");
  EXPECT_EQ(examine_text(timed([](int step) { return step == 3 ? 0.9 : 0; })), "");
  EXPECT_EQ(examine_text(timed([](int) { return 20.0; })), "");
}

TEST_F(Doctor, TrustsTheNumbersInTuttisLogs) {
  const Job job{3, true};
  std::string log;
  for (int rank = 0; rank < 3; ++rank) {
    log += job.line(rank, fmt::format("communicator 000000000000abc1: rank {} of 3 is ready on the host", rank));
  }
  const auto call = [&](int rank, const std::string& index, int count) {
    return replaced(replaced(job.call(rank, {.count = count}), "opCount 0", "opCount " + index), "\n",
                    " commId 0xabc1\n");
  };
  EXPECT_EQ(examine_text(log + call(2, "10", 9) + call(0, "f", 1) + call(0, "10", 8) + call(1, "10", 8)),
            "data mismatch/mismatch 2");
  expect_said("call 16 of communicator 000000000000abc1");
}

TEST_F(Doctor, ReadsRealLogs) {
  const std::string samples = TUTTI_SOURCE_DIR "/../shared/samples/nccl_logs";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "no samples";
  EXPECT_EQ(examine(samples), "");
  EXPECT_EQ(evidence_->communicators.size(), 4);
  EXPECT_EQ(evidence_->communicators.at("communicator 4fa6b1b6a374bed1").members.at(1).made, 298);
}

}  // namespace
}  // namespace tutti::doctor
