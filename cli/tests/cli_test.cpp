#include "cli/tests/cli_fixture.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

TEST_F(Cli, CompareShowsBothSweepsAndTheirRatio) {
  const std::string command = "compare gb200-nvl72 hgx-b200 --gpus 64 --collective all_to_all";
  const json systems = json_of(command)["systems"];
  ASSERT_EQ(systems.size(), 2U);
  ASSERT_EQ(systems[1]["results"].size(), 31U);
  const json rack = systems[0]["results"].back();
  const json nodes = systems[1]["results"].back();
  const double ratio = nodes["ratio"];
  EXPECT_DOUBLE_EQ(ratio, nodes["time_us"].get<double>() / rack["time_us"].get<double>());
  EXPECT_GT(ratio, 5);
  EXPECT_THAT(tutti(command).out, testing::EndsWith(fmt::format(" {:.2f}\n", ratio)));
}

TEST_F(Cli, SimGivesOneResultForEachSizeInOrder) {
  const json document = json_of("sim examples/my-cluster.yaml --sizes 1M,1001,1M --algo Tree --proto LL --channels 3");
  EXPECT_EQ(document["schema"], 1);
  EXPECT_EQ(document["gpus"], 128);
  const json& results = document["results"];
  ASSERT_EQ(results.size(), 3U);
  EXPECT_EQ(results[0], results[2]);
  EXPECT_EQ(results[1]["bytes"], 1001);
  EXPECT_EQ(results[0]["collective"], "all_reduce");
  EXPECT_EQ(results[0]["algo"], "tree");
  EXPECT_EQ(results[0]["proto"], "ll");
  EXPECT_EQ(results[0]["channels"], 3);
  const double algbw = results[0]["algbw_GBps"];
  EXPECT_NEAR(algbw, 1048.576 / results[0]["time_us"].get<double>(), 1e-9);
  EXPECT_NEAR(results[0]["busbw_GBps"].get<double>(), algbw * 2 * 127 / 128, 1e-9);
}

TEST_F(Cli, ExplainNamesTheBottleneckAndTheRunnersUp) {
  const std::string command =
      "sim hgx-h100 --nodes 4 --collective all_to_all --sizes 1G --library tutti --explain --set 'faults.nic=2/5 at "
      "50%'";
  const json result = json_of(command)["results"][0];
  const json& why = result["explanation"];
  EXPECT_THAT(why["busiest_links"][0]["link"], HasSubstr("node 2 nic 5"));
  EXPECT_GT(why["busiest_links"][0]["utilisation"], 0.95);
  EXPECT_EQ(why["contenders"][0]["time_us"], result["time_us"]);
  EXPECT_GT(why["contenders"].size(), 3U);
  EXPECT_LT(why["lower_bound_us"], result["time_us"]);
  EXPECT_LT(why["latency_us"], why["bandwidth_us"]);
  EXPECT_THAT(tutti(command).out, HasSubstr("times the lower bound"));
}

TEST_F(Cli, ATraceHasEveryStepAndEndsWithTheCall) {
  const std::string file = folder_.path("trace.json");
  const json result =
      json_of("sim hgx-h100 --gpus 4 --sizes 4K --algo ring --channels 1 --exact --trace " + file)["results"][0];
  const json trace = json::parse(std::ifstream(file));
  int steps = 0;
  double end = 0;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] != "X" || !event.contains("args")) continue;
    ++steps;
    end = std::max(end, event["ts"].get<double>() + event["dur"].get<double>());
  }
  EXPECT_EQ(steps, 4 * 7);
  EXPECT_NEAR(end, result["time_us"].get<double>(), 1e-6);
}

TEST_F(Cli, AProjectedPresetSaysSo) {
  EXPECT_THAT(tutti("sim vera-rubin-nvl72 --sizes 1K").out, HasSubstr("projected"));
}

TEST_F(Cli, BenchKnowsThatNcclsConfFileForcesAChoice) {
  const ScopedVariable file("NCCL_CONF_FILE", folder_.write("nccl.conf", "NCCL_ALGO=tree\n"));
  const json document = json_of("bench --backend host --ranks 2 --sizes 64 -n 1");
  EXPECT_EQ(document["results"][0]["algo"], "tree");
  EXPECT_EQ(document["forced"], true);
}

TEST_F(Cli, BenchChecksAndReportsEachSize) {
  const json results = json_of("bench --backend host --ranks 3 --sizes 0,4100 --algo ring -n 2")["results"];
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(results[1]["count"], 1025);
  EXPECT_EQ(results[1]["algo"], "ring");
  EXPECT_EQ(results[1]["wrong"], 0);
  EXPECT_GT(results[1]["time_us"], 0);
  EXPECT_THAT(tutti("bench --backend host --sizes 1K").out,
              testing::ContainsRegex("size +count +type .* time +algbw +busbw +#wrong"));
}

TEST_F(Cli, AWrongTopologyExitsWithTheFileTheLineAndTheCause) {
  const auto sim = [&](const std::string& text) { return "sim " + folder_.write("t.yaml", text); };
  expect_refusal(sim("extends: hgx-h100\nnodez: 2\n"), "t.yaml:2: unknown key 'nodez'");
  expect_refusal(sim("extends: hgx-h100\nnvlink:\n  bandwidth: 450\n"),
                 "t.yaml:3: nvlink.bandwidth: '450' needs a unit");
  expect_refusal(sim("extends: hgx-h100\nnodes: 2\nnode:\n  nics: 0\n"), "t.yaml:4: GPU 0 of node 1 is unreachable");
  expect_refusal(sim("nodes: 2\nextends: t.yaml\n"), "t.yaml:2: include cycle");
  expect_refusal("sim hgx-h10", "did you mean 'hgx-h100'?");
  expect_refusal("sim nvl72-gb200x", "gb200-nvl72");
  expect_refusal("compare hgx-h100 gb200", "did you mean 'gb200-nvl72'?");
}

TEST_F(Cli, WhatCannotApplyIsRefused) {
  expect_refusal("sim hgx-h100 --algo tree --collective all_to_all", "tree does not apply to all_to_all");
  expect_refusal("sim hgx-h100 --channels 999", "limit of 64");
  expect_refusal("sim hgx-h100 --set nic.speed=1", "--set nic.speed=1: unknown key");
  expect_refusal("sim hgx-h100 --sizes 1K,,2K", "is not a value");
  expect_refusal("sim hgx-h100 --gpus 0", "--gpus");
  expect_refusal("sim hgx-h100 --gpus 1000000", "past the limit");
  expect_refusal("sim hgx-h100 --gpus 512 --exact --collective all_to_all", "exact");
  expect_refusal("bench --backend host --graph", "needs a GPU");
  expect_refusal("bench --backend host --sizes 1T", "do not fit");
  expect_refusal("simulate", "simulate");
}

TEST_F(Cli, NamesStayTextInCsvAndOnTerminals) {
  const std::string file = folder_.write("t.yaml", "extends: hgx-h100\nname: \"=1,\\\"\\e[2J\"\n");
  EXPECT_THAT(tutti("sim --sizes 8 --format csv " + file).out, HasSubstr("\n\"'=1,\"\" [2J\",false,8,all_reduce,8,"));
  EXPECT_THAT(tutti("sim --sizes 8 " + file).out, testing::Not(HasSubstr("\033")));
}

}  // namespace
}  // namespace tutti
