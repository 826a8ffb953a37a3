#include <filesystem>

#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Scoring : public Cli {
 protected:
  /// The times that `sim` predicts with `arguments`, times `factor`, as a CSV of measurements on hgx-h100.
  std::string results(const std::string& name, const std::string& arguments, double factor = 1) {
    std::string text = "topology,gpus,collective,bytes,time_us\n";
    for (const int gpus : {2, 8}) {
      const json document = json_of(fmt::format("sim hgx-h100 --gpus {} -b 1K -e 1G -f 4 {}", gpus, arguments));
      for (const json& result : document["results"]) {
        text += fmt::format("hgx-h100,{},all_reduce,{},{}\n", gpus, result["bytes"].get<long>(),
                            factor * result["time_us"].get<double>());
      }
    }
    return folder_.write(name, text);
  }
};

TEST_F(Scoring, TheDefaultLibraryIsTheVendors) {
  EXPECT_EQ(json_of("sim hgx-h100 --sizes 1K")["library"], "nccl");
  EXPECT_EQ(json_of("sim hgx-h100 --sizes 1K --algo one_shot")["library"], "tutti");
  const json systems = json_of("compare hgx-h100 mi300x --sizes 1K")["systems"];
  EXPECT_EQ(systems[0]["library"], "nccl");
  EXPECT_EQ(systems[1]["library"], "rccl");
  expect_refusal("sim mi300x --library nccl", "mi300x has no costs for nccl; choose rccl or tutti");
  expect_refusal("compare hgx-h100 mi300x --sizes 1G --set nccl.launch_latency=1us", "mi300x has no nccl");
  expect_refusal("sim hgx-h100 --set rccl.max_channels=8", "hgx-h100 has no rccl");
  expect_refusal("sim hgx-h100 --library nccl --algo one_shot", "unknown nccl algorithm");
  expect_refusal("sim hgx-h100 --algo nvls --dtype int8", "reduces this type");
  expect_refusal("sim hgx-h100 --algo nvls --dtype int8 --library tutti", "reduces this type");
  expect_refusal("sim hgx-h100 --set library.launch_latency=9us", "add --library tutti");
}

TEST_F(Scoring, EveryPredictionSaysHowFarToTrustIt) {
  const json results = json_of("sim hgx-h100 --sizes 1M,1T")["results"];
  EXPECT_EQ(results[0]["trust"]["validated"], true);
  EXPECT_LT(results[0]["trust"]["median_error"], results[0]["trust"]["p90_error"]);
  EXPECT_EQ(results[1]["trust"]["validated"], false);
  EXPECT_TRUE(results[1]["trust"]["median_error"].is_null());
  EXPECT_THAT(tutti("sim hgx-h100 --sizes 1M").out, HasSubstr("validated error: "));
  EXPECT_THAT(tutti("sim hgx-h200 --sizes 1M").out, HasSubstr("outside what was validated"));
  EXPECT_THAT(tutti("sim examples/my-cluster.yaml --sizes 1M").out, HasSubstr("differs from the measured system"));
}

TEST_F(Scoring, OnlyWhatWasMeasuredIsCalledValidated) {
  const auto trust = [&](const std::string& arguments) { return json_of("sim " + arguments)["results"][0]["trust"]; };
  EXPECT_EQ(trust("gb200-nvl72 --gpus 64 --sizes 4G")["held_out"], false);
  EXPECT_EQ(trust("gb200-nvl72 --gpus 64 --sizes 1K")["validated"], false);
  EXPECT_GT(trust("hgx-h100 --nodes 10 --collective all_gather --sizes 32M")["median_error"], 0.1);
  EXPECT_EQ(trust("hgx-h100 --sizes 1M --dtype int8")["validated"], true);
  EXPECT_EQ(trust("hgx-h100 --sizes 1M --dtype fp8")["validated"], false);
  EXPECT_EQ(trust("hgx-h100 --sizes 1M --dtype fp8 --collective all_to_all")["validated"], true);
}

TEST_F(Scoring, ValidateScoresAndFailsPastALimit) {
  const std::string file = results("slow.csv", "", 1.25);
  EXPECT_NEAR(json_of("validate " + file)["overall"]["median_error"].get<double>(), 0.2, 1e-6);
  EXPECT_EQ(tutti("validate --max-median 21% --max-p90 21 " + file).status, 0);
  for (const std::string flag : {"--max-median", "--max-p90", "--max-topology-median"}) {
    const Run run = tutti(fmt::format("validate {} {} 19%", file, flag));
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("is 20.00%, past " + flag));
  }
  EXPECT_EQ(tutti(fmt::format("validate {} --report {}", file, folder_.path("page.html"))).status, 0);
  EXPECT_THAT(contents("page.html"), HasSubstr("<svg"));
  expect_refusal("validate --max-median five " + file, "is not a percentage");
  expect_refusal(fmt::format("validate {0} --report {0}", file), "is an input");
  expect_refusal("validate " + folder_.write("t.csv", "topology,gpus,collective,bytes,time_us\nhgx-h10,2,gather,8,1\n"),
                 "t.csv:2: 'hgx-h10' is neither");
}

TEST_F(Scoring, AnOverlayPredictsTheClusterThatItWasFittedTo) {
  const std::string truth = "--set nvlink.efficiency=50% --set nccl.launch_latency=12us";
  const std::string base = folder_.write("base.yaml", "extends: hgx-h100\n");
  std::filesystem::create_directory(folder_.path("below"));
  const std::string overlay = folder_.path("below/mine.yaml");
  const std::string file = results("mine.csv", truth);
  const json report = json_of(fmt::format("calibrate {} {} --set node.nics=4 -o {}", base, file, overlay));
  EXPECT_GT(report["before"]["median_error"], 0.2);
  EXPECT_LT(report["held_out"]["median_error"], 0.02);
  EXPECT_THAT(contents("below/mine.yaml"), testing::AllOf(HasSubstr("../base.yaml"), HasSubstr("node.nics: 4")));

  const json mine = json_of("sim --gpus 4 --sizes 300M " + overlay)["results"][0];
  const json real = json_of("sim hgx-h100 --gpus 4 --sizes 300M " + truth)["results"][0];
  EXPECT_NEAR(mine["time_us"].get<double>() / real["time_us"].get<double>(), 1, 0.03);
  EXPECT_EQ(mine["trust"]["held_out"], true);
  EXPECT_LT(mine["trust"]["median_error"], 0.02);
  const std::string edited =
      folder_.write("below/edited.yaml", "nvlink.bandwidth: 1 GB/s\n" + contents("below/mine.yaml"));
  EXPECT_THAT(tutti("sim --gpus 4 --sizes 300M " + edited).out, HasSubstr("differs from the measured system"));
  expect_refusal(fmt::format("calibrate {} {} -o {}", overlay, file, base), "is an input");
}

TEST_F(Scoring, NoFileOfATopologyIsWrittenOver) {
  const std::string base = folder_.write("base.yaml", "extends: hgx-h100\n");
  const std::string node = folder_.write("node.yaml", "extends: hgx-h200\n");
  const std::string top = folder_.write("top.yaml", "extends: base.yaml\nnode_types: [1 x node.yaml]\n");
  const std::string file = folder_.write(
      "rows.csv",
      fmt::format("topology,gpus,collective,bytes,time_us\nhgx-a100,8,gather,1024,9\n{},8,gather,1024,9\n", top));
  for (const std::string& input : {top, base, node}) {
    expect_refusal(fmt::format("validate {} --report {}", file, input), "is an input");
    expect_refusal(fmt::format("sim {} --sizes 1K --trace {}", top, input), "is an input");
  }
  EXPECT_EQ(contents("node.yaml"), "extends: hgx-h200\n");
}

TEST_F(Scoring, ResultsOfAnotherReleaseGetANote) {
  const std::string file = folder_.write("old.csv",
                                         "topology,gpus,collective,bytes,time_us,library,library_version\n"
                                         "hgx-h100,8,all_to_all,1048576,16,nccl,2.21.5\n");
  EXPECT_THAT(tutti("validate " + file).err, HasSubstr("NCCL 2.21.5 are predicted by the rules of 2.29"));
  EXPECT_EQ(tutti("validate --set nccl.version=2.21 " + file).err, "");
  EXPECT_THAT(tutti("calibrate hgx-h100 " + file).err, testing::Not(HasSubstr("by the rules of")));
}

TEST_F(Scoring, CalibrateFailsWhereTheTopologyCannotExplainTheResults) {
  const Run run = tutti("calibrate pcie-l40s " + results("nvlink.csv", ""));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("the fit failed: the median error on held-out points is still"));
}

TEST_F(Scoring, ATopologyMayComeFromAPipe) {
  const std::string file = results("slow.csv", "", 1.25);
  const auto piped = [&](const std::string& arguments) {
    const std::string command = fmt::format("echo 'extends: hgx-h100' | '{}' {} {} >'{}' 2>&1", TUTTI_PROGRAM,
                                            arguments, file, folder_.path("piped"));
    EXPECT_NE(std::system(command.c_str()), -1);
    return contents("piped");
  };
  EXPECT_NEAR(
      json::parse(piped("validate --format json --topology /dev/stdin"))["overall"]["median_error"].get<double>(), 0.2,
      1e-6);
  EXPECT_THAT(piped("calibrate /dev/stdin"), HasSubstr("is a pipe, which the overlay could not extend"));
}

TEST_F(Scoring, CalibrateReadsWhatBenchWrites) {
  const std::string file =
      folder_.write("bench.json", tutti("bench --backend host --ranks 2 -b 1K -e 1M -f 4 --format json").out);
  const Run run = tutti("calibrate parts/host " + file);
  EXPECT_LE(run.status, 1) << run.err;  // How well they fit depends on how busy the machine is.
  EXPECT_THAT(run.out, testing::ContainsRegex("\n(library|gpu)\\.[a-z_.0-9]+: \\{value"));
  EXPECT_EQ(tutti("validate --topology " + folder_.write("printed.yaml", run.out) + " " + file).status, 0);
}

}  // namespace
}  // namespace tutti
