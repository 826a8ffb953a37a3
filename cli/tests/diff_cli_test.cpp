#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Diff : public Cli {
 protected:
  /// What `sim` predicts for one node, with the times from 64 MiB to 256 MiB multiplied by `factor`.
  std::string results(const std::string& name, double factor = 1, const std::string& topology = "") {
    if (predicted_.is_null()) predicted_ = json_of("sim hgx-h100 --gpus 8 -b 1M -e 512M")["results"];
    std::string text = "topology,nodes,gpus,collective,bytes,time_us\n";
    for (const json& result : predicted_) {
      const long size = result["bytes"];
      const bool is_in_band = size >= 64 << 20 && size <= 256 << 20;
      text += fmt::format("{},1,8,all_reduce,{},{}\n", topology, size,
                          result["time_us"].get<double>() * (is_in_band ? factor : 1));
    }
    return folder_.write(name, text);
  }

 private:
  json predicted_;
};

TEST_F(Diff, ResultsOfAnotherGpuAreCalledSo) {
  const auto output_of = [&](const std::string& gpu) {
    std::string text = "# Collective test starting: all_reduce_perf\n# Using devices\n";
    for (const int rank : {0, 1})
      text += fmt::format("#  Rank {0} Group 0 Pid 7 on node device {0} [0x1{0}] {1}\n", rank, gpu);
    return folder_.write(gpu, text + "1048576 262144 float sum -1 30.0 34.95 34.95 0 30.0 34.95 34.95 0\n");
  };
  const std::string a100 = output_of("A100-SXM4-40GB");
  EXPECT_THAT(tutti("diff hgx-h100 " + a100).err, HasSubstr("from a100-sxm4-40gb, but the GPU of hgx-h100 is h100"));
  EXPECT_THAT(tutti("diff hgx-a100 " + a100).err, testing::Not(HasSubstr("but the GPU")));
  EXPECT_THAT(tutti(fmt::format("diff {} {}", output_of("H100"), a100)).err,
              HasSubstr("from h100, and the new ones from a100"));
}

TEST_F(Diff, ARegressionExitsWithOneInEveryFormat) {
  results("old/1.csv", 1.004);
  results("old/2.csv", 0.996);
  const std::string against = "diff " + folder_.path("old") + " ";
  EXPECT_EQ(json_of(against + results("same.csv"))["series"][0]["results"][0]["old"]["runs"], 2);

  const std::string command = against + results("new.csv", 1.1, "=mine");
  const Run table = tutti(command);
  EXPECT_EQ(table.status, 1);
  EXPECT_THAT(table.out, HasSubstr("64 MiB to 256 MiB: +10.0%"));
  const Run csv = tutti(command + " --format csv");
  EXPECT_EQ(csv.status, 1);
  EXPECT_THAT(csv.out, testing::AllOf(HasSubstr("\n'=mine,"), HasSubstr(",regression,nvlink\n")));
  const json document = json::parse(tutti(command + " --format json").out);
  EXPECT_EQ(document["schema"], 1);
  EXPECT_EQ(document["findings"][0]["min_bytes"], 64 << 20);
  EXPECT_EQ(tutti(command + " --threshold 15%").status, 0);
}

TEST_F(Diff, ThePredictionIsABaselineWithAnErrorOfItsOwn) {
  EXPECT_EQ(tutti("diff hgx-h100 " + results("near.csv", 1.1)).status, 0);
  const std::string far = results("far.csv", 1.3);
  EXPECT_EQ(tutti("diff hgx-h100 " + far).status, 1);
  const Run unvalidated = tutti("diff hgx-h100 --set nccl.launch_latency=9us " + far);
  EXPECT_EQ(unvalidated.status, 0);
  EXPECT_THAT(unvalidated.err, HasSubstr("the topology differs"));
}

TEST_F(Diff, OneSetIsSearchedForDips) {
  EXPECT_EQ(tutti("diff " + results("smooth.csv")).status, 0);
  const Run run = tutti("diff " + results("dipped.csv", 2));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("gets less bandwidth than 32 MiB"));
}

TEST_F(Diff, NothingIsPassedOverInSilence) {
  const std::string old = results("old.csv");
  const std::string other = folder_.write("new/other.csv", "gpus,collective,bytes,time_us\n8,broadcast,1024,9\n");
  expect_refusal(fmt::format("diff {} {}", old, other), "in common");
  results("new/same.csv");
  EXPECT_THAT(tutti(fmt::format("diff {} {}", old, folder_.path("new"))).err,
              HasSubstr("only NEW has 1 size of broadcast"));
  expect_refusal("diff " + other, "a dip needs a curve");
  expect_refusal("diff hgx-h10 " + old, "did you mean 'hgx-h100'");
  expect_refusal(fmt::format("diff {} hgx-h100", old), "comes before the results");
  expect_refusal(fmt::format("diff {0} {0} --threshold many", old), "--threshold");
  expect_refusal(fmt::format("diff {0} {0} --set nodes=2", old), "--set needs a topology");
}

}  // namespace
}  // namespace tutti
