#include <filesystem>

#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

TEST_F(Cli, TokensComeInCollectiveXsShapesByDefault) {
  const json run = json_of("sim hgx-h100 --collective dispatch");
  EXPECT_EQ(run["hidden"], 7168);
  EXPECT_EQ(run["library"], "deepep");
  ASSERT_EQ(run["results"].size(), 14);
  const json& last = run["results"].back();
  EXPECT_EQ(last["tokens"], 8192);
  EXPECT_EQ(last["bytes"], 8192 * 7168);
  EXPECT_EQ(last["time_us"], last["p50_us"]);
  EXPECT_GT(last["p99_us"], last["p50_us"]);
  EXPECT_EQ(last["trust"]["validated"], true);
  EXPECT_EQ(json_of("sim hgx-h100 --collective combine --sizes 14M")["results"][0]["tokens"], 1024);
  EXPECT_EQ(json_of("sim mi300x --collective combine --phase prefill")["results"].size(), 4);
}

TEST_F(Cli, ARackDispatchesFasterThanNodes) {
  const std::string page = folder_.path("page.html");
  const json run =
      json_of("compare gb200-nvl72 hgx-b200 --gpus 32 --collective dispatch --tokens 128 --report " + page);
  EXPECT_GT(run["systems"][1]["results"][0]["ratio"], 2.5);
  EXPECT_THAT(contents("page.html"), HasSubstr("128 tokens"));
}

TEST_F(Cli, TokensAreExplainedAndTraced) {
  const json run = json_of("sim hgx-h100 --nodes 2 --collective combine --tokens 4096 --explain --trace " +
                           folder_.path("trace.json"));
  EXPECT_EQ(run["results"][0]["explanation"]["busiest_links"][0]["kind"], "nic");
  double end = 0;
  const json trace = json::parse(contents("trace.json"));
  for (const json& event : trace["traceEvents"]) end = std::max(end, event.value("ts", 0.0) + event.value("dur", 0.0));
  EXPECT_NEAR(end, run["results"][0]["time_us"].get<double>(), 0.01);
}

TEST_F(Cli, WhatCannotApplyToTokensIsRefused) {
  const std::string dispatch = "sim hgx-h100 --collective dispatch ";
  expect_refusal("sim hgx-h100 --tokens 8", "need --collective dispatch or combine");
  expect_refusal(dispatch + "--proto ll", "--proto does not apply");
  expect_refusal(dispatch + "--dtype float", "choose from bf16, fp8, fp4");
  expect_refusal(dispatch + "--topk 9 --experts 8", "top-k must be from 1 to 8");
  expect_refusal(dispatch + "--gpus 512", "256 experts leave some of 512 ranks without one");
  expect_refusal(dispatch + "--nodes 2 --library trtllm", "keeps to one NVLink domain");
  expect_refusal(dispatch + "--mode normal --algo direct", "deepep.normal has no algorithm direct");
  expect_refusal(dispatch + "--set moe.tutti.blocks=4", "is not a cost of deepep");
}

TEST_F(Cli, CalibrationRecoversALibrarysCostForTokens) {
  const std::string job = "hgx-h100 --collective dispatch --mode normal --phase decode ";
  const std::string slow = folder_.write(
      "slow.csv", tutti("sim " + job + "--format csv --set moe.deepep.normal.dispatch.launch_latency=60us").out);
  const std::string overlay = folder_.path("mine.yaml");
  EXPECT_EQ(tutti("validate --max-median 5% " + slow).status, 1);
  ASSERT_EQ(tutti(fmt::format("calibrate hgx-h100 {} -o {}", slow, overlay)).status, 0);
  EXPECT_EQ(tutti(fmt::format("validate --max-median 2% {} --topology {}", slow, overlay)).status, 0);
}

TEST_F(Cli, PublishedDispatchAndCombineArePredicted) {
  const std::string published = "../shared/measurements/moe.csv";
  if (!std::filesystem::exists(TUTTI_SOURCE_DIR "/" + published)) GTEST_SKIP() << published << " is absent";
  const json accuracy = json_of("validate " + published);
  ASSERT_EQ(accuracy["collectives"].size(), 8);
  for (const json& mode : accuracy["collectives"]) EXPECT_LT(mode["median_error"], 0.1) << mode["collective"];
}

}  // namespace
}  // namespace tutti
