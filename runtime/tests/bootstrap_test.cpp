#include <dlfcn.h>

#include <fstream>
#include <set>

#include "runtime/bootstrap/tree.hpp"
#include "runtime/log.hpp"
#include "runtime/tests/meeting.hpp"

namespace tutti {
namespace {

using namespace testing;
using meeting::Tree;

TEST_F(Meeting, RanksGatherRecordsOfAnySize) {
  const auto record_of = [](int rank) { return std::vector<std::byte>(rank == 2 ? 3 << 20 : rank, std::byte(rank)); };
  for (const int ranks : {1, 2, 3, 7, 12}) {
    const auto all = meet(ranks);
    in_parallel(ranks, [&](int rank) {
      const auto records = all[rank]->all_gather_bytes(record_of(rank));
      ASSERT_EQ(std::ssize(records), ranks);
      for (int other = 0; other < ranks; ++other) EXPECT_TRUE(records[other] == record_of(other));
      EXPECT_THAT(all[rank]->all_gather(all[rank]->job_id()), Each(all[0]->job_id()));
    });
  }
}

TEST_F(Meeting, NobodyLeavesABarrierBeforeAllHaveCome) {
  const auto all = meet(6);
  std::atomic<int> arrivals = 0;
  in_parallel(6, [&](int rank) {
    for (int round = 1; round <= 50; ++round) {
      ++arrivals;
      all[rank]->barrier();
      EXPECT_GE(arrivals, 6 * round);
    }
  });
}

TEST_F(Meeting, TheProcessThatMadeTheIdNeedNotBeARank) {
  const auto before = open_descriptors();
  in_processes(5, [](const ncclUniqueId& id, int rank) { expect_everyone(*std::make_unique<Bootstrap>(id, 5, rank)); });
  while (open_descriptors() != before) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST_F(Meeting, RanksMayBeSpreadOverSeveralIds) {
  for (const int ranks : {3, 4, 11, 200}) {
    const std::vector<ncclUniqueId> ids = {make_unique_id(), make_unique_id(), make_unique_id()};
    in_parallel(ranks, [&](int rank) { expect_everyone(*std::make_unique<Bootstrap>(ids, ranks, rank)); });
  }
}

/// A round is one message along an edge. Records go up from the deepest rank, and come down again.
int simulated_rounds(const Tree& tree) {
  int reached = 0;
  int rounds = -2;
  for (std::vector<int> level = {0}; !level.empty(); rounds += 2) {
    std::vector<int> next;
    for (const int rank : level) {
      ++reached;
      EXPECT_LE(tree.children_of(rank).size(), 4);
      for (const int child : tree.children_of(rank)) {
        EXPECT_EQ(tree.parent_of(child), rank);
        next.push_back(child);
      }
    }
    level = next;
  }
  EXPECT_EQ(reached, tree.ranks());
  EXPECT_LE(rounds, 2 * tree.depth_limit());
  return rounds;
}

TEST(MeetingTree, RoundsGrowWithTheLogarithmOfTheRanks) {
  for (int log2 = 3; log2 <= 12; ++log2) {
    EXPECT_EQ(simulated_rounds(Tree(1 << log2, 1)), 2 * log2);
    for (const int ranks : {(1 << log2) - 1, 1 << log2}) {
      for (const int ids : {2, 7, ranks / 2, ranks}) EXPECT_LE(simulated_rounds(Tree(ranks, ids)), 4 * log2);
    }
  }
}

TEST_F(Meeting, TheLogHasATimeForEachPhase) {
  const ScopedVariable debug("NCCL_DEBUG", "INFO");
  reset_log();
  internal::CaptureStdout();
  meet(8);
  reset_log();
  EXPECT_THAT(
      internal::GetCapturedStdout(),
      AllOf(HasSubstr("Using lo:127.0.0.1:"),
            ContainsRegex("rank 7 of 8: listen [0-9.]+ ms, rendezvous [0-9.]+ ms, addresses [0-9.]+ ms in 6 rounds")));
}

TEST_F(Meeting, SubgroupsFormAtOnceAndAgainAndOutliveTheirParent) {
  auto all = meet(7);
  std::vector<std::vector<std::uint64_t>> jobs(7);
  in_parallel(7, [&](int rank) {
    const std::vector<int> members = rank % 2 == 0 ? std::vector{6, 0, 4, 2} : std::vector{5, 3, 1};
    std::vector<std::unique_ptr<Bootstrap>> groups;
    for (int repeat = 0; repeat < 5; ++repeat) groups.push_back(all[rank]->subgroup(members));
    groups.push_back(groups[0]->subgroup(up_to(groups[0]->ranks())));
    jobs[rank].push_back(all[rank]->job_id());
    all[rank].reset();
    for (const auto& group : groups) {
      EXPECT_EQ(group->all_gather(rank), members);
      EXPECT_EQ(members[group->rank()], rank);
      jobs[rank].push_back(group->job_id());
    }
  });
  EXPECT_EQ(jobs[0], jobs[6]);
  std::set<std::uint64_t> distinct(jobs[0].begin(), jobs[0].end());
  distinct.insert(jobs[1].begin(), jobs[1].end());
  EXPECT_THAT(distinct, SizeIs(1 + 2 * 6));
}

TEST_F(Meeting, IdleCommunicatorsShareAFewDescriptors) {
  const auto before = open_descriptors();
  std::vector<std::vector<std::unique_ptr<Bootstrap>>> communicators(200);
  for (auto& communicator : communicators) communicator = meet(3);
  EXPECT_LT(open_descriptors() - before, 16);
}

int sockets_in_time_wait() {
  std::ifstream statistics("/proc/net/sockstat");
  for (std::string word; statistics >> word && word != "tw";) {
  }
  int count = 0;
  statistics >> count;
  return count;
}

TEST_F(Meeting, AThousandCyclesLeaveNoDescriptorAndUseUpNoPorts) {
  const auto descriptors = open_descriptors();
  const int waiting = sockets_in_time_wait();
  for (int cycle = 0; cycle < 1000; ++cycle) meet(2);
  EXPECT_LE(open_descriptors(), descriptors);
  EXPECT_LT(sockets_in_time_wait() - waiting, 1000);  // The count is that of the whole machine.
}

TEST_F(Meeting, AnUnusedIdHoldsUpNeitherUnloadingNorExit) {
  in_a_process([] {
    setenv("TUTTI_INIT_TIMEOUT", "100000", 1);
    const auto before = open_descriptors();
    void* library = dlopen(TUTTI_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library, nullptr) << dlerror();
    ncclUniqueId id;
    ASSERT_EQ(reinterpret_cast<decltype(&ncclGetUniqueId)>(dlsym(library, "ncclGetUniqueId"))(&id), ncclSuccess);
    EXPECT_GT(open_descriptors(), before);
    dlclose(library);
    // The loader may keep a library, and then ends it at exit.
    if (dlopen(TUTTI_LIBRARY, RTLD_NOW | RTLD_NOLOAD) == nullptr) {
      EXPECT_EQ(open_descriptors(), before);
    }
    make_unique_id();
    std::exit(HasFailure() ? 1 : 0);
  });
}

}  // namespace
}  // namespace tutti
