#include <gtest/gtest.h>

#include "models/error.hpp"
#include "models/llm/catalog.hpp"
#include "models/topology_file.hpp"
#include "sim/plan/serving_plan.hpp"

namespace tutti::serving {
namespace {

using llm::Precision;

class Serving : public testing::Test {
 protected:
  Findings on_b200(const Request& request) { return search(request, request.roofline_on(b200_), fabric_); }

  Request kimi_{.model = llm::load_model("kimi-k2.5"), .gpus = 8};
  Interconnect fabric_{load_topology("hgx-b200"), {}};
  llm::Gpu b200_ = llm::gpu_of(fabric_.topology());
};

TEST_F(Serving, PrecisionsFollowTheGpuAndSpareWhatTheModelSpares) {
  const llm::Gpu h100 = llm::gpu_of(load_topology("hgx-h100"));
  EXPECT_EQ(kimi_.roofline_on(b200_).weights(), llm::Precisions{.experts = Precision::fp4});
  EXPECT_EQ(kimi_.roofline_on(h100).weights(), llm::Precisions{.experts = Precision::int4});
  EXPECT_EQ(Request{llm::load_model("deepseek-r1")}.roofline_on(b200_).weights().attention, Precision::fp8);
  Request llama{llm::load_model("llama-3.1-70b")};
  EXPECT_EQ(llama.roofline_on(h100).weights(), llm::Precisions::all(Precision::fp8));
  llama.set_precision("published");
  EXPECT_EQ(llama.roofline_on(h100).weights(), llm::Precisions{});
  EXPECT_EQ(llama.roofline_on(h100).cache(), Precision::bf16);
}

TEST_F(Serving, MemoryHoldsEachParameterAndEachCachedValue) {
  Request llama{llm::load_model("llama-3.1-70b")};
  llama.set_precision("bf16");
  const plan::Roofline roofline = llama.roofline_on(b200_);
  const MemoryUse memory = Engine(llama, roofline, fabric_, {.tp = 4}).memory(10, 0);
  EXPECT_DOUBLE_EQ(4 * memory.weights, 2 * llama.model.parameters());
  EXPECT_DOUBLE_EQ(4 * memory.cache, 10.0 * 9216 * 320 * 1024);  // 320 KiB for a token.
}

TEST_F(Serving, ALoneUsersPromptDelaysOnlyTheFirstToken) {
  kimi_.traffic.output = 4;
  const plan::Roofline roofline = kimi_.roofline_on(b200_);
  const Engine engine(kimi_, roofline, fabric_, {.tp = 4, .ep = 4});
  EXPECT_DOUBLE_EQ(serve_together(engine, 1).tpot().count(), engine.step(1).work.total().count());
}

TEST_F(Serving, AllowingMoreGpusNeverGivesAWorsePlan) {
  kimi_.disaggregated = true;
  kimi_.ttft = on_b200(kimi_).earliest->ttft;
  const double in_one_node = on_b200(kimi_).best->tokens_per_gpu;
  kimi_.gpus = 9;
  const Findings wider = on_b200(kimi_);
  ASSERT_TRUE(wider.best);
  EXPECT_GE(wider.best->tokens_per_gpu, in_one_node);
}

TEST_F(Serving, ALibraryForNvlinkKeepsTheExpertsInADomain) {
  Interconnect fabric(load_topology("hgx-b200"), {.tokens = "trtllm"});
  kimi_.gpus = 32;
  const Findings findings = search(kimi_, kimi_.roofline_on(b200_), fabric);
  EXPECT_EQ(findings.best->layout.ep, 8);
}

TEST_F(Serving, TheFrontierTradesSpeedForThroughputWithinTheBounds) {
  kimi_.ttft = Seconds(0.45);
  kimi_.tpot = Seconds(0.025);
  const Findings findings = on_b200(kimi_);
  ASSERT_GT(findings.frontier.size(), 10U);
  const OperatingPoint* faster = nullptr;
  for (const OperatingPoint& point : findings.frontier) {
    EXPECT_LE(point.gpus(), 8);
    EXPECT_LE(point.ttft, *kimi_.ttft);
    EXPECT_LE(point.memory.total(), b200_.usable_bytes());
    EXPECT_LE(point.requests_per_second * 1024, 1.0001 * point.engines * point.batch * point.tokens_per_user());
    EXPECT_TRUE(faster == nullptr || (point.tpot() > faster->tpot() && point.tokens_per_gpu > faster->tokens_per_gpu));
    faster = &point;
  }
  EXPECT_EQ(findings.best->tokens_per_gpu, findings.best_at(40)->tokens_per_gpu);
}

TEST_F(Serving, PromptsSlowTheDecodingThatTheyShareAnEngineWith) {
  const plan::Roofline roofline = kimi_.roofline_on(b200_);
  const Engine engine(kimi_, roofline, fabric_, {.tp = 4, .ep = 4});
  EXPECT_GT(serve_together(engine, 64).tpot(), 1.2 * decode_alone(engine, 64, {fabric_, 8}).tpot());
}

TEST_F(Serving, OverlapHidesPartOfTheExchange) {
  const plan::Roofline roofline = kimi_.roofline_on(b200_);
  const Engine engine(kimi_, roofline, fabric_, {.dp = 8, .ep = 8});
  const StepTime overlapped = engine.step(0, 8192, 8);
  EXPECT_TRUE(overlapped.micro_batches);
  EXPECT_LT(overlapped.work.communication, overlapped.links.time / 2);
  EXPECT_FALSE(engine.step(4).micro_batches);
  kimi_.overlap = false;
  const StepTime in_turn = engine.step(0, 8192, 8);
  EXPECT_NEAR(in_turn.work.communication / in_turn.links.time, 1, 1e-9);
}

TEST_F(Serving, SpeculationPaysOnlyIfDraftsAreAccepted) {
  kimi_.decode = {.tp = 8, .dp = 1, .ep = 8};
  kimi_.batch = 4;
  const Seconds plain = on_b200(kimi_).best->tpot();
  kimi_.traffic.draft_tokens = 2;
  EXPECT_DOUBLE_EQ(kimi_.traffic.tokens_per_step(), 1 + 0.8 + 0.64);
  EXPECT_LT(on_b200(kimi_).best->tpot(), 0.7 * plain);
  kimi_.traffic.acceptance = 0;
  EXPECT_GT(on_b200(kimi_).best->tpot(), plain);
}

TEST(RateMatching, TakesAsManyEnginesOfEachKindAsKeepBothBusy) {
  const Prefill prefill{.layout = {.tp = 2}, .requests_per_second = 2};
  const OperatingPoint decode{.layout = {.tp = 4}, .requests_per_second = 3};
  const OperatingPoint matched = match_rates(prefill, decode, 72, {});
  EXPECT_EQ(matched.name(), "3 x TP2 -> 2 x TP4");
  EXPECT_DOUBLE_EQ(matched.tokens_per_gpu, 6.0 * 9216 / 14);
  EXPECT_EQ(match_rates(prefill, decode, 8, {}).name(), "2 x TP2 -> 1 x TP4");
}

TEST_F(Serving, TheSmallestLayoutThatFitsDoesAndHalfOfItDoesNot) {
  kimi_.set_precision("bf16");
  const std::optional<Shortfall> shortfall = on_b200(kimi_).shortfall;
  ASSERT_TRUE(shortfall);
  EXPECT_NEAR(shortfall->needed.weights / (2 * kimi_.model.parameters() / 8), 1, 0.01);
  EXPECT_EQ(shortfall->smallest_that_fits->name(), "TP8 EP8 PP2");
  kimi_.gpus = shortfall->gpus_needed;
  EXPECT_TRUE(on_b200(kimi_).best);
}

TEST_F(Serving, PinsThatAllowNoLayoutAreRefused) {
  kimi_.decode.ep = 16;
  EXPECT_THROW(on_b200(kimi_), InputError);
  kimi_.decode.tp = 7;
  EXPECT_THROW(kimi_.check(), InputError);
}

TEST_F(Serving, SystemsThatDifferOnlyInFabricOweNothingToTheirGpus) {
  kimi_.gpus = 24;
  kimi_.tpot = Seconds(0.02);
  const std::vector<std::string> joined = {"nvlink.nodes_per_domain=4"};
  const Plan plan = make_plan(kimi_, {{load_topology("hgx-b200", joined)}, {load_topology("hgx-b200")}});
  ASSERT_EQ(plan.comparisons.size(), 1U);
  const Comparison& comparison = plan.comparisons.front();
  ASSERT_EQ(comparison.factors.size(), 4U);
  EXPECT_EQ(comparison.reference, 1U);
  EXPECT_GT(comparison.factors[Factor::fabric].gain, 1.1);
  EXPECT_DOUBLE_EQ(comparison.factors[Factor::gpu].gain, 1);
}

}  // namespace
}  // namespace tutti::serving
