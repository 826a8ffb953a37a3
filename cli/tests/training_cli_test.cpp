#include <fstream>

#include "cli/tests/cli_fixture.hpp"

namespace tutti {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string small_training = " --train --gpus 16 --global-batch 32 --tp 1 --pp 1";

TEST_F(Cli, TrainingSplitsTheStepAndTheRatio) {
  const nlohmann::json document = json_of("plan llama-3.1-8b gb200-nvl72 hgx-b200" + small_training);
  const nlohmann::json& best = document["systems"][1]["best"];
  double parts = 0;
  for (const nlohmann::json& part : best["step_split_s"]) parts += part.get<double>();
  EXPECT_NEAR(parts, best["step_s"].get<double>(), 1e-9);
  EXPECT_NEAR(best["tok_s_gpu"].get<double>() * 16 * parts, 32 * 4096, 1e-3);
  const nlohmann::json& lead = document["comparisons"][0];
  EXPECT_EQ(lead["system"], "gb200-nvl72");
  EXPECT_GT(lead["factors"][0]["factor"].get<double>(), 1);
  EXPECT_NEAR(lead["factors"][0]["factor"].get<double>() * lead["factors"][1]["factor"].get<double>(),
              lead["ratio"].get<double>(), 1e-9);
}

TEST_F(Cli, TrainingShowsWhatASlowerNetworkCosts) {
  const nlohmann::json system =
      json_of("plan llama-3.1-8b hgx-h100 --set nic.bandwidth=100Gb/s" + small_training)["systems"][0];
  EXPECT_GT(system["best"]["step_s"].get<double>(), system["without_overrides"]["best"]["step_s"].get<double>());
}

TEST_F(Cli, TrainingSaysWhatDoesNotFit) {
  const Run run = tutti("plan llama-3.1-70b hgx-h100 --train --gpus 8");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("GiB short on each"));
  EXPECT_THAT(run.out, HasSubstr("with --gpus 24."));
  EXPECT_THAT(run.out, HasSubstr("Predicted only"));
  expect_refusal("plan llama-3.1-8b hgx-h100 --train --input 1k", "excludes");
  expect_refusal("plan llama-3.1-8b hgx-h100 --bucket 1M", "requires --train");
  expect_refusal("plan llama-3.1-8b hgx-a100 --train --precision fp8", "cannot train in fp8");
}

TEST_F(Cli, PagesKeepNamesAsTextAndSpareTheirInputs) {
  const std::string topology = folder_.path("odd.yaml");
  std::ofstream(topology) << "schema: 1\nextends: hgx-h100\nname: <script>\n";
  const std::vector<std::string> commands = {"compare hgx-b200 " + topology + " --sizes 1K,1M",
                                             "plan llama-3.1-8b hgx-b200 " + topology + " --gpus 2",
                                             "plan llama-3.1-8b hgx-b200 " + topology + small_training};
  for (const std::string& command : commands) {
    EXPECT_EQ(tutti(fmt::format("{} --report {}", command, folder_.path("page.html"))).status, 0) << command;
    const std::string page = contents("page.html");
    EXPECT_THAT(page, testing::AllOf(HasSubstr("&#60;script&#62;"), HasSubstr(R"(class="stack")"),
                                     HasSubstr(R"(class="fabric")")));
    for (const char* active : {"<script", "src=", "href=\"http", "url("})
      EXPECT_THAT(page, Not(HasSubstr(active))) << command;
    expect_refusal(fmt::format("{} --report {}", command, topology), "is an input");
  }
  EXPECT_EQ(tutti("plan llama-3.1-8b hgx-b200 --gpus 1 --report " + folder_.path("frontier.svg")).status, 0);
  EXPECT_THAT(contents("frontier.svg"), testing::StartsWith("<svg xmlns="));
}

}  // namespace
}  // namespace tutti
