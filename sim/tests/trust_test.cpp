#include "sim/trust.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "models/tests/scratch_folder.hpp"
#include "models/topology_file.hpp"

namespace tutti {
namespace {

constexpr const char* changed = "the topology differs from the measured system";

Fabric fabric_of(const std::string& name, int gpus, const std::vector<std::string>& overrides = {}) {
  const Topology topology = load_topology(name, overrides);
  return {topology, place(topology, {.gpus = gpus})};
}

/// On hgx-h200, as if all-reduce had been measured on four jobs.
Trust trust(int gpus, Bytes size, const Call& call = {}, std::vector<std::string> overrides = {}) {
  overrides.push_back(
      fmt::format("validated="
                  "nccl; all_reduce; plain; 2 GPUs in 1; 1K to 1G; launches; 9 fitted; 2% median; 7% p90; {0},"
                  "nccl; all_reduce; plain; 4 GPUs in 1; 1K to 1G; launches; 9 fitted; 5% median; 8% p90; {0},"
                  "nccl; all_reduce; plain; 6 GPUs in 1; 1M to 1G; launches; 9 fitted; 3% median; 9% p90; {0},"
                  "nccl; all_reduce; plain; 32 GPUs in 4; 1K to 1G; graphs; 9 held-out; 1% median; 2% p90; {0}",
                  digest_of(load_topology("hgx-h200"), Library::nccl)));
  return trust_of(fabric_of("hgx-h200", gpus, overrides), {.call = call, .sizes = {}, .library = Library::nccl}, size);
}

TEST(Trust, AMeasuredJobHasItsOwnErrorAndOneBetweenTwoTheWorse) {
  for (const auto& [gpus, median] : {std::pair{2, 0.02}, {3, 0.05}, {4, 0.05}, {5, 0.05}, {6, 0.03}}) {
    const Trust found = trust(gpus, 1 << 20);
    EXPECT_EQ(found.outside, "") << gpus;
    EXPECT_DOUBLE_EQ(found.record->median, median) << gpus;
    EXPECT_EQ(found.is_between, gpus % 2 == 1) << gpus;
  }
}

TEST(Trust, TheSizeMustHaveBeenMeasuredOnBothSides) {
  EXPECT_EQ(trust(3, 1024).outside, "");
  EXPECT_EQ(trust(3, 1023).outside, "this size was not measured on or around 3 GPUs");
  EXPECT_EQ(trust(5, 1024).outside, "this size was not measured on or around 5 GPUs");
  EXPECT_EQ(trust(6, 1024).outside, "this size was not measured on or around 6 GPUs");
  EXPECT_EQ(trust(8, 1 << 20).outside, "8 GPUs were not measured");
}

TEST(Trust, TheCallMustBeOfAKindThatWasMeasured) {
  EXPECT_EQ(trust(4, 1024, {Collective::gather}).outside, "no measurement of gather without the network");
  EXPECT_EQ(trust(4, 1024, {.type = DataType::f16}).outside, "");
  EXPECT_EQ(trust(4, 1024, {.op = ReduceOp::prod}).outside,
            "no measurement of all_reduce without the network with float and prod");
  EXPECT_EQ(trust(32, 1024).outside, "graph replays were measured, not plain launches");
}

TEST(Trust, AnyForcedPartOfAChoiceIsOutsideWhatWasMeasured) {
  const Fabric fabric = fabric_of("hgx-h100", 8);
  const auto outside = [&](const Constraints& forced) {
    return trust_of(fabric, {.call = {}, .sizes = {}, .constraints = forced, .library = Library::nccl}, 1 << 30)
        .outside;
  };
  EXPECT_EQ(outside({}), "");
  EXPECT_EQ(outside({.channels = 2}), "a choice is forced");
  EXPECT_EQ(outside({.chunk = 4096}), "a choice is forced");
}

TEST(Trust, OnlyAChangeToTheSystemVoidsItsRecords) {
  for (const char* harmless : {"nodes=3", "library.launch_latency=9us", "nic.bandwidth=400Gb/s", "faults.rank=none"}) {
    EXPECT_EQ(trust(4, 1024, {}, {harmless}).outside, "") << harmless;
  }
  for (const char* change : {"nvlink.efficiency=50%", "nccl.version=2.21", "faults.rank=3 at 10%", "network=none"}) {
    EXPECT_EQ(trust(4, 1024, {}, {change}).outside, changed) << change;
  }
  ScratchFolder folder;
  folder.write("slow.yaml", "faults.rank: 3 at 10%\n");
  const Fabric slow = fabric_of(folder.write("both.yaml", "extends: [slow.yaml, hgx-h100]\n"), 8);
  EXPECT_EQ(trust_of(slow, {.call = {}, .sizes = {}, .library = Library::nccl}, 1024).outside, changed);
}

TEST(Trust, ThePresetsRecordsAreOfThePresetsAsTheyAre) {
  for (const std::string_view name : preset_names()) {
    const Topology topology = load_topology(std::string(name));
    for (const ErrorRecord& record : error_records(topology)) {
      ASSERT_EQ(record.digest, digest_of(topology, record.library)) << name << " changed; run scripts/fit-presets";
    }
  }
}

}  // namespace
}  // namespace tutti
