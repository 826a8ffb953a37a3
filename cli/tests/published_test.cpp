#include <filesystem>

#include "cli/tests/cli_fixture.hpp"
#include "models/evidence.hpp"
#include "models/topology_file.hpp"

// Holds the accuracy that docs/accuracy.md states.
namespace tutti {
namespace {

using nlohmann::json;
namespace fs = std::filesystem;

const fs::path source = TUTTI_SOURCE_DIR;
const std::string collectives = "../shared/measurements/collectives.csv";

class Published : public Cli {
 protected:
  void SetUp() override {
    if (!fs::exists(source / collectives)) GTEST_SKIP() << collectives << " is absent";
  }

  std::string rows_that_start_with(const std::string& name, const std::vector<std::string>& starts) {
    std::ifstream file(source / collectives);
    std::string text;
    for (std::string line; std::getline(file, line);) {
      const auto matches = [&](const std::string& start) { return line.starts_with(start); };
      if (text.empty() || std::ranges::any_of(starts, matches)) text += line + "\n";
    }
    return folder_.write(name, text);
  }
};

TEST_F(Published, TimesArePredictedAndThePresetsRecordTheError) {
  const Run run = tutti(fmt::format("validate {} --max-median 5% --max-p90 15% --max-topology-median 10% --record {}",
                                    collectives, folder_.path("records")));
  EXPECT_EQ(run.status, 0) << run.err;
  int presets = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path("records"))) {
    const std::string preset = entry.path().stem().string();
    const auto recorded = error_records(load_topology(preset));
    const auto fresh = error_records(
        load_topology(folder_.write("fresh.yaml", fmt::format("extends: [{}, {}]", preset, entry.path().string()))));
    ASSERT_EQ(recorded.size(), fresh.size()) << preset;
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      EXPECT_NEAR(recorded[i].median, fresh[i].median, 0.003) << preset << ": " << fresh[i].text();
    }
    ++presets;
  }
  EXPECT_EQ(presets, 11);
}

TEST_F(Published, TheFastestForcedChoiceIsFoundNineTimesInTen) {
  const json check = json_of("validate ../shared/measurements/forced.csv")["forced_choices"];
  EXPECT_EQ(check["sizes"], 54);
  EXPECT_LE(check["misses"].size(), 5U);
}

TEST_F(Published, TwoNodesPredictThirtyTwo) {
  const std::string small = rows_that_start_with("small.csv", {"gh200-slingshot,1,", "gh200-slingshot,2,"});
  const std::string overlay = folder_.path("fitted.yaml");
  ASSERT_EQ(tutti(fmt::format("calibrate gh200-slingshot {} --unfitted -o {}", small, overlay)).status, 0);
  for (const char* nodes : {"gh200-slingshot,8,", "gh200-slingshot,32,"}) {
    const Run run = tutti(
        fmt::format("validate {} --topology {} --max-median 15%", rows_that_start_with("large.csv", {nodes}), overlay));
    EXPECT_EQ(run.status, 0) << run.err;
  }
}

// Without the measurements, predictions that met them must at least stay as they were.
TEST_F(Cli, PredictionsStayWhereTheyWereValidated) {
  const Run run = tutti("validate cli/tests/validated_predictions.csv --max-topology-median 0.5% --max-p90 1%");
  EXPECT_EQ(run.status, 0) << run.err;
}

}  // namespace
}  // namespace tutti
