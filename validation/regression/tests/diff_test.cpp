#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "models/error.hpp"
#include "models/tests/scratch_folder.hpp"
#include "validation/regression/sources.hpp"
#include "validation/results/read.hpp"

namespace tutti::regression {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Set = std::vector<Measurement>;

constexpr Bytes kib = 1 << 10;
constexpr Bytes mib = 1 << 20;
constexpr Bytes gib = 1 << 30;

/// 10 us and 200 GB/s, from 8 B to 8 GiB.
Set sweep(int nodes = 1) {
  Set set;
  for (const Bytes size : size_sweep(8, 8 * gib, 2)) {
    const Seconds time(10e-6 + static_cast<double>(size) / 200e9);
    set.push_back({.nodes = nodes, .ranks = 8 * nodes, .size = size, .time = time, .in_place_time = time});
  }
  return set;
}

template <class Change>
Set changed(Set set, Change change, Bytes first = 0, Bytes last = max_message_bytes) {
  for (Measurement& row : set) {
    if (row.size >= first && row.size <= last) change(row);
  }
  return set;
}

Set slowed(Set set, double factor, Bytes first = 0, Bytes last = max_message_bytes) {
  const auto slow = [&](Measurement& row) {
    row.time *= factor;
    if (row.in_place_time) *row.in_place_time *= factor;
  };
  return changed(std::move(set), slow, first, last);
}

Set joined(Set first, const Set& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Diff diff_of(const Set& before, const Set& after, const DiffSettings& settings = {}) {
  return compare(references_of(before), after, settings);
}

/// As in "regression 1 MiB..4 MiB nvlink".
std::vector<std::string> findings_of(const Diff& diff, bool failing_only = false) {
  std::vector<std::string> lines;
  for (const ComparedSeries& series : diff.series) {
    for (const Finding& each : series.findings) {
      if (failing_only && !each.fails) continue;
      lines.push_back(fmt::format("{} {}..{} {}", label_of(each.kind), format_size(each.smallest),
                                  format_size(each.largest), label_of(each.cause.layer)));
    }
  }
  return lines;
}

std::vector<std::string> failures(const Set& before, const Set& after, const DiffSettings& settings = {}) {
  return findings_of(diff_of(before, after, settings), true);
}

TEST(Shifts, ALossIsFoundWithItsBandAndSize) {
  const Diff diff = diff_of(sweep(), slowed(sweep(), 1.1, 16 * mib, 64 * mib));
  ASSERT_THAT(findings_of(diff, true), ElementsAre("regression 16 MiB..64 MiB nvlink"));
  EXPECT_NEAR(diff.series[0].findings[0].change, 0.1, 1e-9);
  EXPECT_THAT(failures(sweep(), slowed(sweep(), 1.1, gib, gib)), ElementsAre("regression 1 GiB..1 GiB nvlink"));
  EXPECT_THAT(failures(sweep(), slowed(sweep(), 1.1)), ElementsAre("regression 8 B..8 GiB nvlink"));
  EXPECT_THAT(failures(sweep(), slowed(slowed(sweep(), 1.2, 8, 64), 1.1, 2 * gib)),
              ElementsAre("regression 8 B..64 B latency", "regression 2 GiB..8 GiB nvlink"));
}

TEST(Shifts, AFewSizesAreEnough) {
  Set few = sweep();
  std::erase_if(few, [](const Measurement& row) { return row.size != kib && row.size != gib; });
  EXPECT_THAT(failures(few, slowed(few, 1.1, gib)), ElementsAre("regression 1 GiB..1 GiB nvlink"));
  EXPECT_THAT(failures(few, slowed(few, 1.1, kib, kib)), IsEmpty());
  EXPECT_THAT(failures(few, slowed(few, 2, kib, kib)), ElementsAre("regression 1 KiB..1 KiB latency"));
}

TEST(Shifts, TheThresholdIsAFloor) {
  EXPECT_THAT(failures(sweep(), slowed(sweep(), 1.03)), IsEmpty());
  EXPECT_EQ(failures(sweep(), slowed(sweep(), 1.03), {.threshold = 0.02}).size(), 1);
}

TEST(Shifts, ImprovementsAndSpikesDoNotFail) {
  const Diff faster = diff_of(sweep(), slowed(sweep(), 0.8, gib));
  EXPECT_THAT(findings_of(faster), ElementsAre("improvement 1 GiB..8 GiB nvlink"));
  EXPECT_FALSE(faster.fails());

  const Set spiked = changed(
      sweep(), [](Measurement& row) { row.time *= 4; }, kib, kib);
  EXPECT_THAT(findings_of(diff_of(sweep(), spiked)), ElementsAre("spike 1 KiB..1 KiB none"));
  EXPECT_FALSE(diff_of(sweep(), spiked).fails());
  EXPECT_THAT(failures(sweep(), joined(spiked, sweep())), IsEmpty());
  EXPECT_THAT(failures(sweep(), joined(spiked, spiked)), ElementsAre("regression 1 KiB..1 KiB latency"));
}

TEST(Shifts, AStallThatEndsBetweenPlacementsDoesNotFail) {
  const Set steady = slowed(sweep(), 50, kib, 8 * kib);
  const Set stalled = changed(
      steady, [](Measurement& row) { *row.in_place_time /= 50; }, 8 * kib, 8 * kib);
  EXPECT_THAT(findings_of(diff_of(sweep(), stalled)), ElementsAre("spike 1 KiB..8 KiB none"));
  EXPECT_THAT(failures(sweep(), steady), ElementsAre("regression 1 KiB..8 KiB latency"));
  // A spike within a real loss does not excuse it.
  const Set spiked = changed(
      slowed(sweep(), 2), [](Measurement& row) { row.time *= 4; }, kib, kib);
  EXPECT_THAT(failures(sweep(), spiked), ElementsAre("regression 8 B..8 GiB nvlink"));
}

TEST(Shifts, RepeatsShowHowMuchWholeRunsDiffer) {
  const auto runs = [](double factor, double gap) {
    return joined(joined(slowed(sweep(), factor - gap), slowed(sweep(), factor)), slowed(sweep(), factor + gap));
  };
  EXPECT_THAT(failures(runs(1, 0.1), runs(1.1, 0.1)), IsEmpty());
  EXPECT_EQ(failures(runs(1, 0.01), runs(1.1, 0.01)).size(), 1);
}

TEST(Shifts, TheModelsErrorIsAllowedFor) {
  std::vector<Reference> predicted = references_of(sweep());
  for (Reference& reference : predicted) reference.model_error = 0.1;
  EXPECT_FALSE(compare(predicted, slowed(sweep(), 1.15)).fails());
  EXPECT_TRUE(compare(predicted, slowed(sweep(), 1.3)).fails());
}

TEST(Layers, AConstantIsLatencyAndAFactorIsALink) {
  const Set delayed = changed(sweep(), [](Measurement& row) { row.time += Microseconds(3); });
  EXPECT_THAT(failures(sweep(), delayed), ElementsAre("regression 8 B..8 MiB latency"));
  EXPECT_THAT(diff_of(sweep(), delayed).series[0].findings[0].cause.reason, HasSubstr("3.0 us"));

  const auto layer_of = [](const Set& set, std::optional<Links> links = {}) {
    const Set named = changed(set, [](Measurement& row) { row.topology = "mine"; });
    const Diff diff = diff_of(named, slowed(named, 1.3, gib), {.links_of = [&](const Measurement&) { return links; }});
    return diff.series.at(0).findings.at(0).cause.layer;
  };
  EXPECT_EQ(layer_of(sweep(2)), Layer::network);
  EXPECT_EQ(layer_of(sweep(2), Links{.domains = 1}), Layer::nvlink);
  EXPECT_EQ(layer_of(sweep(), Links{.has_nvlink = false}), Layer::pcie);
  EXPECT_EQ(layer_of(changed(sweep(), [](Measurement& row) { row.shares_gpus = true; })), Layer::memory);
  EXPECT_EQ(layer_of(changed(sweep(), [](Measurement& row) { row.nodes = 0; })), Layer::link);
}

TEST(Layers, OneNodeConfirmsOrClearsTheNetwork) {
  const Set both = joined(sweep(), sweep(2));
  const Diff across = diff_of(both, joined(sweep(), slowed(sweep(2), 1.3, gib)));
  EXPECT_THAT(across.series.at(1).findings.at(0).cause.reason, HasSubstr("but not on one node"));
  EXPECT_THAT(failures(both, slowed(both, 1.3, gib)),
              ElementsAre("regression 1 GiB..8 GiB nvlink", "regression 1 GiB..8 GiB nvlink"));
}

TEST(Layers, AChangedChoiceIsTheCause) {
  const Set rings = changed(sweep(), [](Measurement& row) { row.reported_choice = "ring simple 24"; });
  const Set slow = slowed(rings, 1.2, mib, 4 * mib);
  const Set trees = changed(
      slow, [](Measurement& row) { row.reported_choice = "tree ll 8"; }, mib, 4 * mib);
  EXPECT_THAT(failures(rings, trees), ElementsAre("regression 1 MiB..4 MiB choice"));
  EXPECT_THAT(diff_of(rings, trees).series[0].findings[0].cause.reason,
              HasSubstr("tree ll 8 instead of ring simple 24"));
  // A log that merely begins to report its choice has changed nothing.
  EXPECT_THAT(failures(sweep(), slow), ElementsAre("regression 1 MiB..4 MiB nvlink"));
  const Set forced = changed(slowed(sweep(), 1.2, gib), [](Measurement& row) { row.algorithm = "tree"; });
  EXPECT_THAT(failures(sweep(), forced), ElementsAre("regression 1 GiB..8 GiB choice"));
}

TEST(Dips, FailOnlyWithoutABaseline) {
  const Set dipped = slowed(slowed(sweep(), 1.5, 256 * mib, 512 * mib), 1.5, kib, 2 * kib);
  EXPECT_THAT(findings_of(inspect(sweep())), IsEmpty());
  const Set lucky = changed(
      sweep(), [](Measurement& row) { row.time /= 3; }, mib, mib);
  EXPECT_THAT(findings_of(inspect(lucky)), IsEmpty());
  EXPECT_THAT(findings_of(inspect(dipped), true),
              ElementsAre("dip 1 KiB..2 KiB latency", "dip 256 MiB..512 MiB nvlink"));
  const Diff rerun = diff_of(dipped, dipped);
  EXPECT_THAT(findings_of(rerun), ElementsAre("old_dip 1 KiB..2 KiB latency", "old_dip 256 MiB..512 MiB nvlink"));
  EXPECT_FALSE(rerun.fails());
  EXPECT_EQ(diff_of(sweep(), dipped).count(Kind::dip), 2);
}

TEST(Matching, ForcedChoicesOfOneSizeAreSeriesOfTheirOwn) {
  const Set rings = changed(sweep(), [](Measurement& row) { row.algorithm = "ring"; });
  const Set trees = changed(slowed(sweep(), 2), [](Measurement& row) { row.algorithm = "tree"; });
  const Diff diff = diff_of(joined(rings, trees), joined(slowed(trees, 1.1), rings));
  ASSERT_EQ(diff.series.size(), 2);
  EXPECT_THAT(diff.series[0].findings, IsEmpty());
  EXPECT_EQ(diff.series[1].setup.algorithm, "tree");
  EXPECT_NEAR(diff.series[1].findings.at(0).change, 0.1, 1e-9);
}

TEST(Matching, ADispatchIsNoAllReduce) {
  const Set dispatch = changed(sweep(2), [](Measurement& row) { row.exchange = TokenExchange{.library = "deepep"}; });
  const Diff diff = diff_of(joined(sweep(), dispatch), joined(sweep(), slowed(dispatch, 1.3, gib)));
  EXPECT_EQ(diff.series.at(1).setup.subject(), "dispatch, deepep");
  EXPECT_THAT(diff.series.at(1).findings.at(0).cause.reason, testing::Not(HasSubstr("on one node")));
}

TEST(Matching, NothingInCommonIsAnErrorButAnUnknownLibraryMatches) {
  const auto by = [](Library library) { return changed(sweep(), [&](Measurement& row) { row.library = library; }); };
  const auto is_refused = testing::ThrowsMessage<InputError>(HasSubstr("in common"));
  EXPECT_THAT([&] { diff_of(sweep(), sweep(2)); }, is_refused);
  EXPECT_THAT([&] { diff_of(by(Library::tutti), by(Library::nccl)); }, is_refused);
  EXPECT_THAT([&] { diff_of(sweep(), changed(sweep(), [](Measurement& row) { row.graph = true; })); }, is_refused);
  EXPECT_THAT([&] { diff_of(sweep(), changed(sweep(), [](Measurement& row) { ++row.size; })); }, is_refused);
  EXPECT_EQ(diff_of(sweep(), by(Library::nccl)).series.at(0).common_sizes, 31);
}

TEST(Sources, AFolderIsItsVisibleFiles) {
  const ScratchFolder folder;
  for (const char* name : {"runs/b", "runs/a", "runs/.hidden", "runs/older/c", "empty/.keep"}) folder.write(name, "");
  EXPECT_THAT(files_at(folder.path("runs")), ElementsAre(folder.path("runs/a"), folder.path("runs/b")));
  EXPECT_THROW(files_at(folder.path("empty")), InputError);
}

/// Deviations of one time, below 1 MiB and from there on. One in 50 of the former is also a spike.
struct Noise {
  double small = 0;
  double large = 0;
};

class Reruns : public testing::Test {
 protected:
  Set rerun(const Set& set, Noise noise) {
    const auto factor = [&](Bytes size) {
      const double spike = size < mib && random_() % 50 == 0 ? 3 : 1;
      return spike * std::exp(normal_(random_) * (size < mib ? noise.small : noise.large));
    };
    return changed(set, [&](Measurement& row) {
      row.time *= factor(row.size);
      if (row.in_place_time) *row.in_place_time *= factor(row.size);
    });
  }

  /// How often a 10% loss over so many sizes from 1 MiB on fails. 0 sizes are no loss, and 31 are all.
  double failure_rate(Noise noise, int sizes, int runs = 1) {
    constexpr int trials = 200;
    int failed = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Bytes first = sizes == 31 ? 8 : mib << random_() % (15 - std::max(sizes, 1));
      const Set truth = slowed(sweep(), 1.1, first, (first << sizes) / 2);
      Set before;
      Set after;
      for (int run = 0; run < runs; ++run) {
        before = joined(before, rerun(sweep(), noise));
        after = joined(after, rerun(truth, noise));
      }
      failed += diff_of(before, after).fails() ? 1 : 0;
    }
    return static_cast<double>(failed) / trials;
  }

 private:
  std::mt19937 random_{1};
  std::normal_distribution<> normal_;
};

TEST_F(Reruns, HonestOnesAreQuiet) {
  for (const Noise noise : {Noise{0.01, 0.005}, {0.03, 0.03}, {0.07, 0.01}, {0.1, 0.03}}) {
    EXPECT_LE(failure_rate(noise, 0), 0.04) << noise.small << " " << noise.large;
  }
}

TEST_F(Reruns, ATenthIsFound) {
  for (const int sizes : {1, 2, 4, 31}) EXPECT_GE(failure_rate({0.01, 0.005}, sizes), 0.97) << sizes;
  EXPECT_GE(failure_rate({0.07, 0.01}, 3), 0.7);
  EXPECT_GE(failure_rate({0.1, 0.03}, 31), 0.85);
}

TEST(RealOutput, ALossPlantedInAnyBandIsFound) {
  const std::string path = TUTTI_SOURCE_DIR "/../shared/samples/nccl_tests/h100_all_reduce.txt";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "There is no sample at " << path;
  // Its two placements are as good as two runs, with real spikes in one of them.
  const auto drop_in_place = [](Measurement& row) { row.in_place_time.reset(); };
  const Set read = read_results(path).measurements;
  const Set before = changed(changed(read, [](Measurement& row) { row.time = *row.in_place_time; }), drop_in_place);
  const Set after = changed(read, drop_in_place);
  EXPECT_THAT(failures(before, after), IsEmpty());
  for (Bytes first = 16 * kib; first <= 4 * gib; first *= 2) {
    EXPECT_EQ(failures(before, slowed(after, 1.1, first, 4 * first)).size(), 1) << first;
  }
}

}  // namespace
}  // namespace tutti::regression
