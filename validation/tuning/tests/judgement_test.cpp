#include "validation/tuning/judgement.hpp"

#include <gtest/gtest.h>

#include <random>

#include "models/tuning/site.hpp"
#include "validation/tuning/correction.hpp"

namespace tutti::tuning {
namespace {

const Recipe quick{"ring", Protocol::ll};
const Recipe wide{"ring", Protocol::simple};
constexpr double tolerance = 0.05;

/// The two ways cross at 1 MB. With `wide_rate` as low as the other's, they are the same.
Evidence evidence_with(Bytes threshold, double noise, int runs, unsigned seed, bool alike = false) {
  Evidence evidence{{2, 1, 1}, 2, {Collective::all_reduce, {{0, threshold - 1, quick}, {threshold, 1 << 30, wide}}}};
  std::mt19937 random(seed);
  std::normal_distribution<double> scatter;
  for (Bytes size = 1024; size <= 64 << 20; size *= 2) {
    const double of_quick = 10 + static_cast<double>(size) / 50e3;
    const double of_wide = alike ? of_quick : 25 + static_cast<double>(size) / 200e3;
    for (int run = 0; run < runs; ++run) {
      for (const auto& [way, time] : {std::pair(quick, of_quick), {wide, of_wide}})
        evidence.sizes[size][way].times.emplace_back(Microseconds(time * std::exp(noise * scatter(random))));
    }
  }
  return evidence;
}

int misses_in(const Evidence& evidence) {
  const Judgement judgement = judge(evidence, tolerance);
  return summarise({&judgement, 1}).misses;
}

Table corrected_by(const Evidence& evidence, const Table& table) {
  std::vector<std::string> notes;
  return corrected(table, {&evidence, 1}, notes);
}

TEST(Judgement, NoiseIsSeldomAMissAndAWrongThresholdAlwaysIs) {
  int false_alarms = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    false_alarms += misses_in(evidence_with(1'000'000, 0.06, 3, seed, true)) > 0 ? 1 : 0;
    EXPECT_GT(misses_in(evidence_with(8 << 20, 0.06, 3, seed)), 0);
  }
  EXPECT_LE(false_alarms, 10);
}

TEST(Judgement, FindsTheNoiseOfOneRun) {
  EXPECT_NEAR(evidence_with(1'000'000, 0.04, 30, 1).noise(), 0.04, 0.004);
}

TEST(Judgement, CurvesThatLieTogetherAreNeverAMovedThreshold) {
  int moved = 0;
  for (unsigned seed = 0; seed < 200; ++seed)
    moved +=
        judge(evidence_with(1'000'000, 0.02, 5, seed, true), tolerance).crossovers.at(0).standing == Standing::moved
            ? 1
            : 0;
  EXPECT_LE(moved, 2);
}

TEST(Correction, MovesAThresholdToTheCrossingAndKeepsWhatWasNotTimed) {
  const Evidence evidence = evidence_with(8 << 20, 0, 1, 0);
  const Section other{Collective::reduce, {{5, 9, quick}}};
  Table table;
  table.jobs = {{evidence.shape, {evidence.section, other}}};
  const std::vector<Section> sections = corrected_by(evidence, table).jobs.at(0).sections;
  const std::vector<Range>& ranges = sections.at(0).ranges;
  ASSERT_EQ(ranges.size(), 2);
  EXPECT_EQ(ranges[0].from, 0);
  EXPECT_NEAR(static_cast<double>(ranges[1].from), 1e6, 2e4);
  EXPECT_EQ(ranges[1].to, 1 << 30);
  EXPECT_EQ(sections.at(1), other);
}

TEST(Correction, KeepsSizesThatAreFarFromAnyThatWasTimed) {
  constexpr Bytes mib = 1 << 20;
  Evidence evidence{{2, 1, 1}, 2, {Collective::all_reduce, {{0, 5 * mib, quick}, {7 * mib, 1024 * mib, quick}}}};
  for (const Bytes size : {2 * mib, 4 * mib, 8 * mib, 512 * mib})
    evidence.sizes[size] = {{quick, {{Microseconds(20)}}}, {wide, {{Microseconds(10)}}}};
  Table table;
  table.jobs = {{evidence.shape, {evidence.section}}};
  const Table better = corrected_by(evidence, table);
  const auto way_at = [&](Bytes size) {
    const Range* range = better.range_of(evidence.shape, Collective::all_reduce, size);
    return range == nullptr ? Way() : range->choice;
  };
  for (const Bytes size : {Bytes{0}, 2 * mib - 1, 64 * mib, 513 * mib}) EXPECT_EQ(way_at(size), quick) << size;
  for (const Bytes size : {2 * mib, 3 * mib, 8 * mib, 512 * mib}) EXPECT_EQ(way_at(size), wide) << size;
  EXPECT_EQ(way_at(6 * mib), Way());
}

TEST(Correction, LeavesToTheLibraryWhatItsDefaultDoesBest) {
  Evidence evidence = evidence_with(1'000'000, 0, 1, 0);
  for (auto& [size, ways] : evidence.sizes) ways[Way()].times = {Microseconds(size == 8192 || size == 16384 ? 5 : 1e6)};
  Table table;
  table.jobs = {{{}, {evidence.section}}};
  const Table better = corrected_by(evidence, table);
  EXPECT_EQ(better.range_of(evidence.shape, Collective::all_reduce, 10'000), nullptr);
  EXPECT_EQ(better.range_of(evidence.shape, Collective::all_reduce, 4096)->choice, quick);
  EXPECT_EQ(better.section_for({4, 1, 1}, Collective::all_reduce).ranges.size(), 3);
}

TEST(Correction, RulesForOtherShapesStayWhereAWayMatchesTheDefault) {
  Evidence evidence = evidence_with(16 << 20, 0, 1, 0);
  for (auto& [size, ways] : evidence.sizes) ways[Way()].times = {std::min(ways[quick].median(), ways[wide].median())};
  Table table;
  table.jobs = {{{}, {evidence.section}}};
  const Table better = corrected_by(evidence, table);
  EXPECT_EQ(better.range_of(evidence.shape, Collective::all_reduce, 4 << 20)->choice, wide);
  EXPECT_EQ(better.section_for({4, 1, 1}, Collective::all_reduce).ranges, evidence.section.ranges);
}

TEST(Table, EarlierJobsCutIntoTheRangesOfLaterOnes) {
  Table table;
  table.jobs = {{{.ranks = 8}, {{Collective::reduce, {{10, 19, quick}}}}},
                {{}, {{Collective::reduce, {{0, 99, wide}}}}}};
  EXPECT_EQ(table.section_for({8, 1, 1}, Collective::reduce).ranges,
            (std::vector<Range>{{0, 9, wide}, {10, 19, quick}, {20, 99, wide}}));
  EXPECT_EQ(table.section_for({4, 1, 1}, Collective::reduce).ranges, (std::vector<Range>{{0, 99, wide}}));
}

TEST(Site, IsPartOfASystemOnlyIfNothingInItContradictsThat) {
  const System hgx{"hgx-b200", "b200", 8, 1};
  const auto fits = [](const Site& site, const System& system) { return site.difference_from(system).empty(); };
  EXPECT_TRUE(fits({{16, 2, 2}, {"NVIDIA B200"}, 16, 8, 1}, hgx));
  EXPECT_TRUE(fits({{2, 2, 2}, {"NVIDIA B200"}, 2, 1, 1}, hgx));
  EXPECT_TRUE(fits({{2, 1, 1}, {"NVIDIA A100-SXM4-80GB"}, 2, 2, 1}, {"", "A100"}));
  EXPECT_TRUE(fits({{2, 1, 1}, {"anything"}, 1, 1, 1}, {}));
  EXPECT_FALSE(fits({{8, 1, 1}, {"NVIDIA GB200"}, 8, 8, 1}, hgx));
  EXPECT_FALSE(fits({{8, 2, 1}, {"NVIDIA B200"}, 8, 4, 2}, hgx));
  EXPECT_FALSE(fits({{16, 1, 1}, {"NVIDIA B200"}, 16, 16, 1}, hgx));
  EXPECT_FALSE(fits({{8, 1, 1}, {"NVIDIA B200"}, 1, 1, 1}, hgx));
  EXPECT_FALSE(fits({{2, 1, 1}, {"NVIDIA B200"}, 2, 2, 1}, {"", "b200", 1, 1, true}));
}

}  // namespace
}  // namespace tutti::tuning
