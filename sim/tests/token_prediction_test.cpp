#include "sim/token_prediction.hpp"

#include <gtest/gtest.h>

#include "models/tests/preset_fabric.hpp"

namespace tutti {
namespace {

double median_of(const Fabric& fabric, TokenQuestion question, int tokens) {
  question.tokens = {tokens};
  question.median_only = true;
  return predict_tokens(fabric, question).front().times.front().count();
}

TEST(Tokens, FoldedRunsAgreeWithExactOnes) {
  for (const Fabric& fabric : {preset_fabric("gb200-nvl72", 12), preset_fabric("hgx-h100", 16),
                               preset_fabric("mi300x", 12), preset_fabric("hgx-b200", 16, {"faults.nic=1/0 at 50%"})}) {
    for (const TokenAlgorithm& algorithm : token_algorithms()) {
      for (const TokenPhase phase : {TokenPhase::dispatch, TokenPhase::combine}) {
        for (const int tokens : {2, 200}) {
          TokenQuestion question{.phase = phase, .constraints = {"tutti", {}, std::string(algorithm.name)}};
          const double folded = median_of(fabric, question, tokens);
          question.detail = Detail::exact;
          EXPECT_NEAR(folded / median_of(fabric, question, tokens), 1, 0.06)
              << fabric.topology().name << " " << algorithm.name << " " << tokens;
        }
      }
    }
  }
}

TEST(Tokens, TheSimulatorGivesWhatTheEstimateThatChoseDid) {
  for (const TokenPrediction& prediction : predict_tokens(preset_fabric("hgx-b200", 16), {.tokens = {1, 4096}})) {
    EXPECT_NEAR(prediction.time_alone / prediction.ways.front().estimate, 1, 1e-6);
    EXPECT_GT(prediction.times.back(), prediction.times.front());
    EXPECT_GT(prediction.time_alone, prediction.explanation.lower_bound);
  }
}

TEST(Tokens, ForwardingPaysOnlyForManyTokens) {
  const auto predictions =
      predict_tokens(preset_fabric("hgx-h100", 32), {.tokens = {1, 4096}, .constraints = {"tutti"}});
  EXPECT_EQ(predictions.front().ways.front().algorithm, "direct");
  EXPECT_EQ(predictions.back().ways.front().algorithm, "forward");
}

TEST(Tokens, SkewSlowNicsAndLateRanksAllCost) {
  const double usual = median_of(preset_fabric("hgx-h100", 16), {}, 2048);
  const TokenQuestion direct{.constraints = {"deepep", "low_latency"}};
  TokenQuestion skewed = direct;
  skewed.shape.routing = RoutingKind::skewed;
  const double even = median_of(preset_fabric("hgx-h100", 16), direct, 2048);
  EXPECT_GT(median_of(preset_fabric("hgx-h100", 16), skewed, 2048), 1.5 * even);
  EXPECT_NEAR(median_of(preset_fabric("hgx-h100", 16, {"faults.nic=1/0 at 50%"}), direct, 2048) / even, 2, 0.15);
  EXPECT_NEAR(median_of(preset_fabric("hgx-h100", 16, {"faults.rank=3 late 1 ms"}), {}, 2048) - usual, 1e-3, 1e-6);
}

}  // namespace
}  // namespace tutti
