#include "validation/accuracy.hpp"

#include <gtest/gtest.h>

#include "validation/tests/scored_points.hpp"

namespace tutti {
namespace {

using Points = std::vector<Scored>;
constexpr Bytes mebibyte = 1 << 20;
constexpr double close = 1e-12;

TEST(Accuracy, InterpolatesPercentiles) {
  // Signed: -40, -20, +10, +100%. The 90th percentile lies 0.7 of the way from 40 to 100.
  const ErrorFigures figures =
      figures_of(Points{scored(8, 100, 200), scored(8, 100, 80), scored(8, 10, 11), scored(8, 50, 30)});
  EXPECT_EQ(figures.points, 4);
  EXPECT_NEAR(figures.median, 0.30, close);
  EXPECT_NEAR(figures.p90, 0.82, close);
  EXPECT_NEAR(figures.bias, -0.05, close);
}

TEST(Accuracy, TakesOnePointOrNone) {
  EXPECT_NEAR(figures_of(Points{scored(8, 100, 75)}).p90, 0.25, close);
  EXPECT_EQ(accuracy_of({}).overall.all.points, 0);
}

TEST(Accuracy, BreaksDownByTopologyCollectiveAndBand) {
  Points points = {scored(mebibyte - 1, 100, 110, "b"), scored(mebibyte, 100, 120, "b"),
                   scored(64 * mebibyte, 100, 140, "a"), scored(64 * mebibyte + 1, 100, 50, "a")};
  points[3].measured.call.collective = Collective::all_gather;
  const Accuracy accuracy = accuracy_of(points);
  EXPECT_NEAR(accuracy.overall.bands[0].median, 0.1, close);
  EXPECT_NEAR(accuracy.overall.bands[1].median, 0.3, close);
  EXPECT_NEAR(accuracy.overall.bands[2].bias, -0.5, close);
  ASSERT_EQ(accuracy.topologies.size(), 2);
  EXPECT_EQ(accuracy.topologies[0].name, "a");
  EXPECT_NEAR(accuracy.topologies[0].all.median, 0.45, close);
  EXPECT_EQ(accuracy.topologies[0].bands[0].points, 0);
  EXPECT_NEAR(accuracy.topologies[1].bands[1].median, 0.2, close);
  ASSERT_EQ(accuracy.collectives.size(), 2);
  EXPECT_EQ(accuracy.collectives[1].name, "all_reduce");
  EXPECT_EQ(accuracy.collectives[1].all.points, 3);
}

TEST(Accuracy, ListsSeriesWorstFirstAndTheirPointsBySize) {
  Points points = {scored(64, 100, 101), forced("tree", scored(8, 100, 150)), scored(8, 100, 103), scored(8, 100, 80)};
  points[3].measured.source = "another";
  const std::vector<Series> series = accuracy_of(points).series;
  ASSERT_EQ(series.size(), 3);
  EXPECT_EQ(series[0].setup().algorithm, "tree");
  EXPECT_EQ(series[1].setup().source, "another");
  EXPECT_NEAR(series[2].figures.median, 0.02, close);
  EXPECT_EQ(series[2].points.front().measured.size, 8);
  EXPECT_EQ(series[2].points.back().measured.size, 64);
}

TEST(Accuracy, ChargesAForcedPickItsRegret) {
  const ForcedCheck check =
      accuracy_of(Points{forced("ring", scored(8, 105, 1)), forced("tree", scored(8, 100, 2)),    // Just within.
                         forced("ring", scored(16, 110, 1)), forced("tree", scored(16, 100, 2)),  // 10%.
                         forced("ring", scored(32, 100, 2)), forced("tree", scored(32, 150, 1)),  // 50%.
                         scored(8, 10, 0.5)})  // The library's own choice does not compete.
          .forced;
  EXPECT_EQ(check.sizes, 3);
  EXPECT_EQ(check.within_tolerance(), 1);
  ASSERT_EQ(check.misses.size(), 2);
  EXPECT_EQ(check.misses[0].picked.measured.algorithm, "tree");
  EXPECT_EQ(check.misses[0].fastest.measured.algorithm, "ring");
  EXPECT_NEAR(check.misses[0].regret(), 0.5, close);
  EXPECT_NEAR(check.misses[1].regret(), 0.1, close);
}

TEST(Accuracy, NeedsTwoForcedChoicesForAContest) {
  Points points = {forced("ring", scored(8, 100, 1)), forced("ring", scored(8, 50, 1)), scored(8, 10, 1),
                   forced("tree", scored(16, 100, 1)), forced("tree", scored(8, 100, 1, "elsewhere"))};
  EXPECT_EQ(accuracy_of(points).forced.sizes, 0);
  points[2].measured.protocol = Protocol::ll;
  EXPECT_EQ(accuracy_of(points).forced.sizes, 1);
}

}  // namespace
}  // namespace tutti
