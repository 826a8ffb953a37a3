#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "models/tests/scratch_folder.hpp"

namespace tutti {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

class Topo : public testing::Test {
 protected:
  Topo() { folder_.write("pair.txt", "$ nvidia-smi topo -m\r\n GPU0 GPU1\r\nGPU0 X PIX\r\nGPU1 PIX X\r\n"); }

  /// Runs in the scratch folder, and returns both output streams.
  std::string tutti(const std::string& arguments, int expected_status = 0) {
    const int status =
        std::system(fmt::format("cd '{}' && '{}' {} >out 2>&1", folder_.path(""), TUTTI_PROGRAM, arguments).c_str());
    EXPECT_EQ(WEXITSTATUS(status), expected_status) << arguments << "\n" << contents("out");
    return contents("out");
  }

  std::string contents(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(folder_.path(name)).rdbuf();
    return text.str();
  }

  ScratchFolder folder_;
};

TEST_F(Topo, ImportSaysWhatItAssumedAndTheResultSimulates) {
  EXPECT_THAT(tutti("topo import pair.txt -o pair.yaml"), HasSubstr("assumed: The source does not name the GPUs"));
  EXPECT_THAT(contents("pair.yaml"), AllOf(HasSubstr("# - The source does not name"), HasSubstr("origin: assumed")));
  const json prediction = json::parse(tutti("sim pair.yaml --sizes 1G --format json"));
  EXPECT_EQ(prediction["gpus"], 2);
  EXPECT_GT(prediction["results"][0]["busbw_GBps"], 10);
  EXPECT_LT(prediction["results"][0]["busbw_GBps"], 31.5);
}

TEST_F(Topo, AFailedImportLeavesFilesAlone) {
  folder_.write("kept.yaml", "nodes: 2\n");
  EXPECT_THAT(tutti("topo import kept.yaml -o pair.txt", 2), HasSubstr("found neither"));
  EXPECT_THAT(tutti("topo import pair.txt -o ./pair.txt", 2), HasSubstr("would replace"));
  EXPECT_THAT(tutti("topo import missing.xml -o kept.yaml", 2), HasSubstr("cannot read 'missing.xml'"));
  EXPECT_EQ(contents("kept.yaml"), "nodes: 2\n");
  EXPECT_THAT(contents("pair.txt"), HasSubstr("GPU0 X PIX"));
}

TEST_F(Topo, RealFilesImportAndSimulate) {
  const std::filesystem::path samples = TUTTI_SOURCE_DIR "/../shared/samples";
  if (!exists(samples)) GTEST_SKIP() << "There are no samples in " << samples;
  for (const char* kind : {"topo_xml", "nvidia_smi_topo"}) {
    for (const auto& sample : std::filesystem::directory_iterator(samples / kind)) {
      tutti(fmt::format("topo import '{}' -o imported.yaml", sample.path().string()));
      tutti("sim imported.yaml --sizes 1M");
    }
  }
}

TEST_F(Topo, ShowStaysSmallAndNamesTheBottleneck) {
  const std::string text = tutti("topo show hgx-h100 --gpus 100000 --set network.oversubscription=2");
  EXPECT_LT(std::ranges::count(text, '\n'), 30);
  EXPECT_THAT(text, AllOf(HasSubstr("12500 nvswitches"), HasSubstr("450 GB/s (datasheet)"),
                          HasSubstr("Bottleneck: uplink (leaf - spine)")));
}

TEST_F(Topo, ShowSaysWhatIsProjectedInEveryFormat) {
  EXPECT_THAT(tutti("topo show vera-rubin-nvl72"), HasSubstr("Projected from"));
  EXPECT_THAT(tutti("topo show vera-rubin-nvl72 --format dot"), HasSubstr("Projected from"));
  const json document = json::parse(tutti("topo show vera-rubin-nvl72 --format json"));
  EXPECT_EQ(document["projected"], true);
  EXPECT_EQ(document["bottleneck"]["kind"], "nvlink");
  EXPECT_EQ(document["bottleneck"]["links"], 72);
}

TEST_F(Topo, DotDrawsEachCableOnceForSmallJobsOnly) {
  const std::string graph = tutti("topo show mi300x --set network=none --format dot");
  int cables = 0;
  for (auto at = graph.find(" -- "); at != std::string::npos; at = graph.find(" -- ", at + 1)) ++cables;
  EXPECT_EQ(cables, 28);
  EXPECT_THAT(tutti("topo show mi300x --nodes 33 --format dot", 2), HasSubstr("at most 256 GPUs"));
  EXPECT_THAT(tutti("topo show mi300x --format csv", 2), HasSubstr("unknown format"));
}

}  // namespace
}  // namespace tutti
