#include "algorithms/verifier.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "algorithms/registry.hpp"
#include "models/names.hpp"
#include "models/workload.hpp"

namespace tutti {
namespace {

using testing::HasSubstr;

void expect_all_pass(Layout layout) {
  layout.nvswitch_reduces = layout.network_reduces = true;
  const int ranks = layout.ranks();
  std::vector<Algorithm> algorithms(all_algorithms().begin(), all_algorithms().end());
  for (const char* name : {"tree", "p2p"}) algorithms.push_back(find_algorithm(name, Library::nccl));
  for (const Algorithm& algorithm : algorithms) {
    for (const Collective collective : algorithm.collectives) {
      if (!objection_to(algorithm, collective, layout).empty()) continue;
      const int stride = !has_root(collective) ? ranks : ranks > 17 ? 21 : 1;
      for (int root = 0; root < ranks; root += stride) {
        EXPECT_EQ(find_fault(Schedule(algorithm, collective, layout, root)).value_or(""), "")
            << algorithm.name << " " << name_of(collective) << " on " << ranks << " ranks, root " << root;
      }
    }
  }
}

class EveryAlgorithm : public testing::TestWithParam<int> {};

TEST_P(EveryAlgorithm, PassesInOneDomain) {
  expect_all_pass({{0, GetParam()}});
}

INSTANTIATE_TEST_SUITE_P(Small, EveryAlgorithm, testing::Range(1, 18), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Racks, EveryAlgorithm, testing::Values(64, 72), testing::PrintToStringParamName());

TEST(Verifier, EveryAlgorithmPassesAcrossDomains) {
  for (const bool keep_to_rails : {false, true}) {
    expect_all_pass({{0, 1, 2, 3}, keep_to_rails});
    expect_all_pass({{0, 4, 7, 10}, keep_to_rails});
    expect_all_pass({{0, 2, 4, 6, 8, 10, 12, 13}, keep_to_rails});
    expect_all_pass({{0, 3, 6, 9, 12, 15}, keep_to_rails});
    expect_all_pass({{0, 4, 8, 10}, keep_to_rails, true});
    expect_all_pass({.domain_starts = {0, 5, 10, 15}, .keep_to_rails = keep_to_rails, .most_gateways = 2});
  }
  expect_all_pass({{0, 8, 16, 24, 32, 40, 48, 56, 64}});
  expect_all_pass({{0, 36, 70}});
  expect_all_pass({.domain_starts = {0, 6}, .mesh = true});
}

using Steps = std::vector<Step>;

/// The fault of an algorithm on five ranks, after `plant` has changed each rank's steps.
std::string fault_after(std::string_view name, Collective collective, std::function<void(const Role&, Steps&)> plant) {
  static const Algorithm* original = nullptr;
  static std::function<void(const Role&, Steps&)> change;
  original = &find_algorithm(name);
  change = std::move(plant);
  Algorithm faulty = *original;
  faulty.program = [](const Role& me) {
    Program program = original->program(me);
    change(me, program.steps);
    return program;
  };
  return find_fault(Schedule(faulty, collective, {{0, 5}})).value_or("no fault");
}

TEST(Verifier, RejectsEveryDroppedStep) {
  for (const Algorithm& algorithm : all_algorithms()) {
    for (const Collective collective : algorithm.collectives) {
      if (!objection_to(algorithm, collective, {{0, 5}}).empty()) continue;
      const std::size_t count = Schedule(algorithm, collective, {{0, 5}}).program(2, 0).steps.size();
      for (std::ptrdiff_t dropped = 0; dropped < static_cast<std::ptrdiff_t>(count); ++dropped) {
        if (Schedule(algorithm, collective, {{0, 5}}).program(2, 0).steps[dropped].turns == 0) continue;
        const auto drop = [&](const Role& me, Steps& steps) {
          if (me.position == 2 && me.shape == 0) steps.erase(steps.begin() + dropped);
        };
        EXPECT_NE(fault_after(algorithm.name, collective, drop), "no fault") << algorithm.name << " step " << dropped;
      }
    }
  }
}

TEST(Verifier, RejectsADoubledContribution) {
  EXPECT_THAT(
      fault_after("ring", Collective::all_reduce, [](const Role&, Steps& steps) { steps[3].read = Buffer::input; }),
      HasSubstr("twice"));
}

TEST(Verifier, RejectsAMissingContribution) {
  const auto skip_own = [](const Role&, Steps& steps) {
    steps[1].read = Buffer::none;
    steps[1].completes = false;
  };
  EXPECT_THAT(fault_after("one_shot", Collective::all_reduce, skip_own), HasSubstr("lacks the contribution of rank 0"));
}

TEST(Verifier, RejectsACyclicWait) {
  const auto receive_first = [](const Role&, Steps& steps) { std::swap(steps[0], steps[1]); };
  EXPECT_THAT(fault_after("ring", Collective::all_gather, receive_first),
              HasSubstr("cyclic wait among ranks 0 -> 4 -> 3 -> 2 -> 1 -> 0"));
}

TEST(Verifier, RejectsADeadlockThatOnlyBoundedFifosHave) {
  EXPECT_THAT(fault_after("one_shot", Collective::all_reduce, [](const Role&, Steps& steps) { steps[1].lag = 2; }),
              HasSubstr("cyclic wait"));
}

TEST(Verifier, RejectsAnOverwriteThatOnlyHappensInPlace) {
  const auto write_then_send = [](const Role& me, Steps& steps) {
    if (me.position != 0) return;
    steps[1].lag = 0;
    std::swap(steps[0], steps[1]);
  };
  EXPECT_THAT(fault_after("one_shot", Collective::all_reduce, write_then_send),
              HasSubstr("in place, rank 0 overwrites"));
}

TEST(Verifier, RejectsABlockInTheWrongPlace) {
  const auto misplace = [](const Role& me, Steps& steps) { steps[1].block = me.behind(1); };
  EXPECT_THAT(fault_after("one_shot", Collective::all_gather, misplace), HasSubstr("lacks the contribution"));
}

TEST(Verifier, RejectsAnUnmarkedLastReduction) {
  EXPECT_THAT(fault_after("ring", Collective::reduce, [](const Role&, Steps& steps) { steps[0].completes = false; }),
              HasSubstr("does not claim"));
}

TEST(Schedule, ARingOf100000RanksIsAFewSteps) {
  const Program program = Schedule(find_algorithm("ring"), Collective::all_reduce, {{0, 100'000}}).program(54'321, 0);
  EXPECT_EQ(program.steps.size(), 5U);
  EXPECT_EQ(program.steps[1].turns, 99'998);
}

TEST(Schedule, RingsUseEveryLinkOfAMeshEqually) {
  for (int ranks = 2; ranks <= 9; ++ranks) {
    const Schedule schedule(find_algorithm("ring"), Collective::all_gather,
                            {.domain_starts = {0, ranks}, .mesh = true});
    EXPECT_EQ(find_fault(schedule).value_or(""), "");
    for (int rank = 0; rank < ranks; ++rank) {
      std::vector<int> uses(ranks);
      for (int channel = 0; channel < schedule.variants(); ++channel)
        ++uses[schedule.unroll(rank, channel).ports[1].peer];
      EXPECT_EQ(std::ranges::count(uses, 2), ranks - 1) << "rank " << rank << " of " << ranks;
    }
  }
}

TEST(Schedule, NoRankIsInsideBothTrees) {
  for (int ranks = 2; ranks <= 33; ++ranks) {
    const Schedule schedule(find_algorithm("tree"), Collective::all_reduce, {{0, ranks}});
    for (int rank = 0; rank < ranks; ++rank) {
      const auto is_leaf = [&](int channel) { return schedule.program(rank, channel).steps.front().from.empty(); };
      EXPECT_TRUE(is_leaf(0) || is_leaf(1)) << "rank " << rank << " of " << ranks;
    }
  }
}

}  // namespace
}  // namespace tutti
