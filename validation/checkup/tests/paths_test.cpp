#include <gmock/gmock.h>

#include <random>

#include "validation/checkup/tests/planted_job.hpp"

namespace tutti::checkup {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

TEST(Rounds, AreDisjointAndCrossEveryRanksLinks) {
  for (const auto& [hosts, gpus] : {std::pair(1, 2), {1, 7}, {4, 8}, {1, 40}, {2, 18}, {5, 8}, {33, 1}, {128, 8}}) {
    SCOPED_TRACE(std::to_string(hosts) + " x " + std::to_string(gpus));
    const PlantedJob job{sites_of(hosts, gpus)};
    const int ranks = hosts * gpus;
    const auto rounds = plan_rounds(job.sites);
    std::set<Pair> pairs;
    std::vector<int> near(ranks);
    std::vector<int> far(ranks);
    for (const std::vector<Pair>& round : rounds) {
      std::set<int> busy;
      for (const Pair& pair : round) {
        ASSERT_TRUE(pairs.insert(pair).second && busy.insert(pair.low).second && busy.insert(pair.high).second);
        for (const int rank : {pair.low, pair.high}) ++(job.leaves_host(pair) ? far : near)[rank];
      }
    }
    EXPECT_LT(rounds.size(), 32);
    const bool all = ranks <= most_ranks_for_all_pairs;
    EXPECT_GE(std::ranges::min(near), all ? gpus - 1 : std::min(gpus - 1, 8));
    EXPECT_GE(std::ranges::min(far), all ? ranks - gpus : std::min(ranks - gpus, 5));
  }
}

TEST(Blame, NamesWhatTheSlowPathsShare) {
  for (const int hosts : {4, 16}) {  // All pairs, and a sample.
    PlantedJob job{sites_of(hosts, 8)};
    const auto touches = PlantedJob::touches;
    const auto expect_named = [&](const std::string& name, const std::function<bool(Pair)>& is_slow) {
      EXPECT_THAT(job.remarks_if_slow(is_slow), ElementsAre(StartsWith(name + ": "))) << hosts;
    };
    expect_named("rank 9 on n1 to rank 12 on n1", [](Pair pair) { return pair == Pair{9, 12}; });
    expect_named("rank 9 on n1", [&](Pair pair) { return touches(pair, 9, 1); });
    expect_named("rank 9 on n1 to other hosts",
                 [&](Pair pair) { return touches(pair, 9, 1) && job.leaves_host(pair); });
    expect_named("rank 9 on n1 to its neighbours",
                 [&](Pair pair) { return touches(pair, 9, 1) && !job.leaves_host(pair); });
    expect_named("within host n2", [&](Pair pair) { return touches(pair, 16, 8) && !job.leaves_host(pair); });
    expect_named("host n2 to other hosts", [&](Pair pair) { return touches(pair, 16, 8) && job.leaves_host(pair); });
  }
}

TEST(Blame, TellsTwoFaultsApart) {
  PlantedJob job{sites_of(8, 1)};
  EXPECT_THAT(job.remarks_if_slow([](Pair pair) {
    return PlantedJob::touches(pair, 2) || pair == Pair{4, 6};
  }),
              ElementsAre("rank 2 on n2 to other hosts: 7 paths at 33.6 GB/s and 10.0 us, against 67.1 GB/s and 10.0 "
                          "us on like paths",
                          StartsWith("rank 4 on n4 to rank 6 on n6: 1 path at")));
}

TEST(Blame, NamesLatePathsAndWrongData) {
  PlantedJob job{sites_of(1, 5)};
  EXPECT_THAT(job.remarks([](Path& path, std::size_t, Timing& timing) {
    if (path.pair == Pair{0, 1}) path.wrong = 3;
    if (PlantedJob::touches(path.pair, 4)) timing.latency *= 50;
  }),
              ElementsAre("rank 0 on n0 to rank 1 on n0: 1 path delivered 3 wrong bytes",
                          StartsWith("rank 4 on n0 to its neighbours: 4 paths at 67.1 GB/s and 500.0 us")));
}

TEST(Shortfall, NoiseAndPassingStallsAreNoFinding) {
  PlantedJob job{sites_of(3, 4)};
  std::mt19937 random(1);
  const auto stall = [&](Path& path, std::size_t run, Timing& timing) {
    const bool stalls = PlantedJob::touches(path.pair, 5) && run < runs_to_confirm;
    timing.transfer *= std::uniform_real_distribution(1.0, 1.5)(random) * (stalls ? 10 : 1);
  };
  EXPECT_THAT(job.remarks(stall), IsEmpty());
}

TEST(Shortfall, AShortfallWithinTheNoiseOfHealthyPathsIsOnlyANote) {
  const auto erratic = [](Path& path, std::size_t run, Timing& timing) {
    timing.transfer *= path.pair == Pair{2, 3} ? 2 : run >= 3 ? 3 : 1;
  };
  EXPECT_THAT(PlantedJob{sites_of(1, 4)}.remarks(erratic),
              ElementsAre(StartsWith("note: rank 2 on n0 to rank 3 on n0")));
}

TEST(Shortfall, PairsThatSlowEachOtherNeitherMakeNorHideAFault) {
  const auto crowd = [](Path& path, std::size_t run, Timing& timing) {
    if (run == 0) timing.transfer *= 2;
    if (PlantedJob::touches(path.pair, 5)) timing.transfer *= 2;
  };
  EXPECT_THAT(PlantedJob{sites_of(12, 1)}.remarks(crowd), ElementsAre(StartsWith("rank 5 on n5 to other hosts")));

  PlantedJob large{sites_of(200, 1)};
  EXPECT_THAT(large.remarks(crowd), ElementsAre(StartsWith("rank 5 on n5 to other hosts"),
                                                StartsWith("note: 400 more paths fell short beside other pairs")));
}

TEST(Shortfall, AMissedPredictionIsOneFindingAndHidesNoOther) {
  PlantedJob job{sites_of(6, 1), [](Pair) { return Forecast{"between hosts", PlantedJob::healthy}; }};
  const auto slow = [](Path& path, std::size_t, Timing& timing) {
    timing.transfer *= PlantedJob::touches(path.pair, 1) ? 8 : 4;
  };
  EXPECT_THAT(job.remarks(slow),
              ElementsAre("15 between hosts: usually 16.8 GB/s and 10.0 us, short of 67.1 GB/s and 10.0 us predicted",
                          StartsWith("rank 1 on n1 to other hosts")));
  job.standard.trusts_forecasts = false;
  EXPECT_THAT(job.remarks(slow), ElementsAre(StartsWith("note: 15 between hosts"), StartsWith("rank 1")));
  job.standard.tolerance = 0.9;
  EXPECT_THAT(job.remarks(slow), IsEmpty());
}

}  // namespace
}  // namespace tutti::checkup
