#include "validation/fitting/calibration.hpp"

#include <gmock/gmock.h>

#include "models/error.hpp"
#include "models/topology_file.hpp"
#include "validation/accuracy.hpp"

namespace tutti {
namespace {

/// What a cluster that differs from the preset by `truth` would measure.
std::vector<Measurement> measured_on(const std::string& preset, const std::vector<std::string>& truth,
                                     const std::vector<int>& gpu_counts) {
  std::vector<Measurement> points;
  for (const int gpus : gpu_counts) {
    for (const Bytes size : size_sweep(64, 1 << 30, 4)) {
      points.push_back({.topology = preset, .ranks = gpus, .size = size, .source = std::to_string(gpus)});
    }
  }
  const std::vector<Scored> scores = score(points, truth);
  for (std::size_t i = 0; i < points.size(); ++i) points[i].time = scores[i].predicted;
  return points;
}

const Calibration::Value& value_of(const Calibration& calibration, const std::string& path) {
  return *std::ranges::find(calibration.values, path, [](const auto& value) { return value.parameter.path; });
}

TEST(Calibration, RecoversAClusterDespiteASpike) {
  std::vector<Measurement> points = measured_on(
      "hgx-a100", {"nvlink.efficiency=55%", "nccl.launch_latency=14us", "nic.latency=6us", "nic.efficiency=60%"},
      {2, 8, 16});
  points[3].time *= 20;
  const Calibration calibration = calibrate(points, {});
  EXPECT_GT(figures_of(calibration.before).median, 0.2);
  EXPECT_LT(figures_of(calibration.held_out).median, 0.02);
  EXPECT_EQ(figures_of(calibration.held_out).points, std::ssize(points));
  EXPECT_NEAR(parse_percentage(value_of(calibration, "nvlink.efficiency").after), 0.55, 0.02);
  EXPECT_NEAR(parse_percentage(value_of(calibration, "nic.efficiency").after), 0.6, 0.02);
  EXPECT_NEAR(Microseconds(parse_duration(value_of(calibration, "nccl.launch_latency").after)).count(), 14, 1);
  EXPECT_NEAR(Microseconds(parse_duration(value_of(calibration, "nic.latency").after)).count(), 6, 0.6);
}

TEST(Calibration, NamesAndKeepsWhatTheResultsCannotDetermine) {
  const Calibration calibration = calibrate(measured_on("hgx-h100", {"nccl.launch_latency=9us"}, {8}), {});
  EXPECT_EQ(value_of(calibration, "nic.latency").undetermined, "plays no part in these results");
  // With one rank count, the launch and the hops always come in one sum.
  EXPECT_THAT(
      value_of(calibration, "nccl.launch_latency").undetermined + value_of(calibration, "nvlink.latency").undetermined,
      testing::StartsWith("cannot be told apart from"));
  for (const Calibration::Value& value : calibration.values) {
    EXPECT_TRUE(value.undetermined.empty() || value.after == value.before) << value.parameter.path;
  }
  EXPECT_LT(figures_of(calibration.held_out).median, 0.02);
}

TEST(Calibration, RefusesAMixOfGraphsAndPlainLaunches) {
  std::vector<Measurement> points = measured_on("hgx-h100", {}, {2});
  points.back().graph = true;
  EXPECT_THROW(calibrate(points, {}), InputError);
}

TEST(LeaveOut, AGroupHasNoSayInItsOwnPrediction) {
  std::vector<Measurement> points = measured_on("hgx-b200", {}, {2, 4});
  const std::vector<Scored> honest = score_left_out(points, LeaveOut::ranks);
  for (Measurement& point : points) point.time *= point.ranks == 4 ? 3 : 1;
  const std::vector<Scored> distorted = score_left_out(points, LeaveOut::ranks);
  EXPECT_EQ(distorted.back().predicted, honest.back().predicted);
  EXPECT_GT(distorted.front().predicted, 1.5 * honest.front().predicted);
}

TEST(Presets, EachHasAboutTwentyFittedValuesThatReplaceAssumedOnes) {
  for (const std::string_view preset : preset_names()) {
    EXPECT_THAT(parameters_of_presets({std::string(preset)}).size(), testing::AllOf(testing::Gt(10U), testing::Le(24U)))
        << preset;
  }
}

}  // namespace
}  // namespace tutti
