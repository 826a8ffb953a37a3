#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

const std::string serving_header = "topology,disaggregated,prefill_ep,decode_ep,concurrency,tok_s_gpu,tpot_ms\n";

TEST_F(Cli, PlanExplainsTheWholeRatioBetweenSystems) {
  const json plan = json_of("plan kimi-k2.5 gb200-nvl72 hgx-b200 --gpus 16 --price 4,2 --power 2kW");
  EXPECT_EQ(plan["schema"], 1);
  const json& comparison = plan["comparisons"][0];
  double product = 1;
  for (const json& factor : comparison["factors"]) product *= factor["factor"].get<double>();
  EXPECT_NEAR(product, comparison["ratio_to_simplest"], 1e-9);
  EXPECT_NEAR(comparison["ratio_per_dollar"], comparison["ratio"].get<double>() / 2, 1e-9);
  EXPECT_NEAR(comparison["ratio_per_mw"], comparison["ratio"], 1e-9);
  EXPECT_EQ(comparison["start"]["layout"], "TP4 EP4");
  EXPECT_FALSE(plan["validated_error"].is_null());
}

TEST_F(Cli, PlanShowsWhatFasterNicsGive) {
  const std::string command =
      "plan kimi-k2.5 hgx-b200 --dp 16 --tp 1 --prefill-dp 4 --prefill-tp 1 --tok-s-user 50 --set "
      "nic.bandwidth=800Gb/s";
  const Run run = tutti(command);
  EXPECT_THAT(run.out, HasSubstr("What --set changes"));
  EXPECT_THAT(run.err, HasSubstr("--set pcie.bandwidth="));
  const json system = json_of(command + " --set pcie.bandwidth=121GB/s")["systems"][0];
  EXPECT_GT(system["best"]["tok_s_gpu"], 1.1 * system["without_overrides"]["best"]["tok_s_gpu"].get<double>());
}

TEST_F(Cli, PlanSaysWhatDoesNotFitOrMissesTheTarget) {
  const Run too_large = tutti("plan deepseek-r1 hgx-h100 --gpus 8");
  EXPECT_EQ(too_large.status, 1);
  EXPECT_THAT(too_large.out, testing::ContainsRegex("TP8 EP8 is [0-9.]+ GiB short"));
  EXPECT_THAT(too_large.out, HasSubstr("fits is TP8 EP8 PP2, with --gpus 16"));
  const Run too_slow = tutti("plan llama-3.1-70b hgx-h100 --gpus 2 --tpot 1ms");
  EXPECT_EQ(too_slow.status, 1);
  EXPECT_THAT(too_slow.out, HasSubstr("No layout on hgx-h100 meets the target"));
}

TEST_F(Cli, PlanClaimsNoErrorForOtherEfficienciesAndKeepsNamesText) {
  const std::string command = "plan llama-3.1-8b hgx-h100 --gpus 1 --set engine.kernel_latency=1us --set name==A1";
  EXPECT_TRUE(json_of(command)["validated_error"].is_null());
  EXPECT_THAT(tutti(command + " --format csv").out, HasSubstr("\n'=A1,true,TP1,"));
}

TEST_F(Cli, PlanRefusesBadInput) {
  expect_refusal("plan kimi hgx-b200", "did you mean 'kimi-k2.5'");
  expect_refusal("plan " + folder_.write("a.json", "{\"hidden_size\": ") + " hgx-b200", "a.json: not valid JSON");
  expect_refusal("plan llama-3.1-8b hgx-b200 --ep 8", "need a model with experts");
  expect_refusal("plan llama-3.1-8b hgx-b200 --input 0", "--input: '0'");
  expect_refusal("plan llama-3.1-8b hgx-b200 --tpot 20", "needs a unit");
  expect_refusal("plan llama-3.1-8b hgx-b200 --price 1,2", "--price has 2 values");
  expect_refusal("plan llama-3.1-8b hgx-b200 --acceptance 80", "not a chance");
}

TEST_F(Cli, ValidateScoresAPlansOwnPointAsExact) {
  const json point = json_of(
      "plan mixtral-8x7b hgx-h100 --tp 2 --ep 2 --aggregated --concurrency 16 --input 2k --chunk 8k")["systems"][0]
                                                                                                     ["best"];
  const auto file_with = [&](double slowdown) {
    return folder_.write("s.csv", serving_header + fmt::format("hgx-h100,no,,2,16,{},{}\n", point["tok_s_gpu"].dump(),
                                                               slowdown * point["tpot_ms"].get<double>()));
  };
  const std::string options = " --model mixtral-8x7b --input 2k --max-median 10%";
  EXPECT_NEAR(json_of("validate " + file_with(1) + options)["overall"]["median"], 0, 1e-9);
  EXPECT_EQ(tutti("validate " + file_with(2) + options).status, 1);
  expect_refusal("validate " + folder_.write("s.csv", serving_header + "hgx-h100,no,,2,16,100,fast\n"),
                 "s.csv:2: tpot_ms: 'fast'");
}

TEST_F(Cli, AMissedFirstTokenNamesTheSoonest) {
  const std::string plan = "plan llama-3.1-8b hgx-h100 --gpus 1 --ttft ";
  const Run run = tutti(plan + "1ms");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, testing::HasSubstr("The soonest, TP1, takes "));
  EXPECT_EQ(json_of(plan + "120s"), json_of(plan + "2min"));
}

TEST_F(Cli, APageOnStandardOutputLeavesTheTableThere) {
  const Run run = tutti("plan llama-3.1-8b hgx-h100 --gpus 1 --report /dev/stdout");
  EXPECT_THAT(run.out, testing::AllOf(testing::HasSubstr("</html>"), testing::HasSubstr("\n# Frontier")));
}

TEST_F(Cli, ServingIsReadAsSpreadsheetsSaveIt) {
  const auto scores = [&](const std::string& text) { return json_of("validate " + folder_.write("s.csv", text)); };
  EXPECT_EQ(scores("\ufeffMay\r\nTopology;Disaggregated;Decode EP;Concurrency;tok/s/GPU;TPOT (ms)\r\n"
                   "hgx-b200;No;4;8;1.529;11,2\r\n"),
            scores(serving_header + "hgx-b200,no,,4,8,1529,11.2\n"));
}

TEST_F(Cli, PublishedServingIsPredictedWithinItsTargets) {
  const std::string file = TUTTI_SOURCE_DIR "/../shared/measurements/serving.csv";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << "no " << file;
  const json scores = json_of("validate " + file);
  EXPECT_LT(scores["overall"]["median"], 0.2);
  EXPECT_NEAR(scores["peak_ratio"]["error"], 0, 0.2);
  const json claimed = json_of("plan llama-3.1-8b hgx-b200 --gpus 1")["validated_error"];
  EXPECT_NEAR(claimed["tpot_median"], scores["overall"]["median"], 0.02);
}

}  // namespace
}  // namespace tutti
