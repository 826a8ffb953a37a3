#include "sim/plan/roofline.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "models/llm/catalog.hpp"

namespace tutti::plan {
namespace {

/// 1 PFLOP/s in bf16 and 1 TB/s, with nothing lost.
Roofline ideal_roofline(const std::string& model, llm::Precision precision = llm::Precision::bf16) {
  const llm::Gpu gpu{.memory_bandwidth = {1e12}, .flops = {1e15, 2e15, 0}};
  return {llm::load_model(model), gpu, llm::Precisions::all(precision)};
}

TEST(Roofline, OneTokenWaitsForTheWeightsAndManyForArithmetic) {
  constexpr double parameters = 3.0 * 8192 * 28'672;
  const Roofline roofline = ideal_roofline("llama-3.1-70b");
  EXPECT_NEAR(roofline.dense_mlp(1, 1).total().count() / (2 * parameters / 1e12), 1, 0.01);
  EXPECT_NEAR(roofline.dense_mlp(1e5, 4).compute.count() / (2 * parameters * 1e5 / 4 / 1e15), 1, 0.01);
}

TEST(Roofline, NarrowWeightsWithoutArithmeticOnlySaveReading) {
  const Roofline plain = ideal_roofline("llama-3.1-70b");
  const Roofline narrow = ideal_roofline("llama-3.1-70b", llm::Precision::fp4);
  EXPECT_NEAR(narrow.dense_mlp(1, 1).total() / plain.dense_mlp(1, 1).total(), 0.28, 0.01);
  EXPECT_NEAR(narrow.dense_mlp(1e5, 1).compute / plain.dense_mlp(1e5, 1).compute, 1, 0.01);
}

TEST(Roofline, TensorParallelismSplitsACacheOnlyWhileThereAreHeads) {
  const auto reading = [](const char* model, int tp) {
    return ideal_roofline(model).cached_attention(64, 1, 8192, tp).memory;
  };
  EXPECT_NEAR(reading("llama-3.1-70b", 1) / reading("llama-3.1-70b", 8), 8, 0.1);
  EXPECT_NEAR(reading("llama-3.1-70b", 8) / reading("llama-3.1-70b", 16), 1, 0.01);
  EXPECT_NEAR(reading("kimi-k2.5", 1) / reading("kimi-k2.5", 8), 1, 0.02);
}

TEST(Roofline, TheBusiestRanksLoadIsThatOfDrawnRoutings) {
  constexpr int rounds = 200;
  constexpr int ranks = 8;
  const Roofline roofline = ideal_roofline("kimi-k2.5");
  const TokenShape shape = roofline.token_shape();
  const Router router(shape, ranks);
  for (const int tokens : {4, 32, 256}) {
    ExpertLoad drawn;
    std::vector<std::int32_t> chosen(static_cast<std::size_t>(tokens) * shape.top_k);
    for (int round = 0; round < rounds; ++round) {
      router.route(0, round, chosen);
      std::vector<int> hits(shape.experts);
      std::array<double, ranks> rows = {};
      std::array<double, ranks> touched = {};
      for (const int expert : chosen) {
        const int rank = rank_of_expert(expert, shape.experts, ranks);
        ++rows.at(rank);
        if (hits[expert]++ == 0) ++touched.at(rank);
      }
      drawn.experts += std::ranges::max(touched) / rounds;
      drawn.rows += std::ranges::max(rows) / rounds;
    }
    const ExpertLoad load = roofline.expert_load(tokens, ranks);
    EXPECT_NEAR(load.experts / drawn.experts, 1, 0.06) << tokens;
    EXPECT_NEAR(load.rows / drawn.rows, 1, 0.06) << tokens;
  }
  EXPECT_NEAR(roofline.expert_load(1, 1).experts, 8, 1e-6);
}

}  // namespace
}  // namespace tutti::plan
