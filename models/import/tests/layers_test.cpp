#include "models/import/layers.hpp"

#include "models/import/tests/fixtures.hpp"
#include "models/topology_file.hpp"

namespace tutti::import {
namespace {

Fabric fabric_of(const std::string& preset, int gpus, const std::vector<std::string>& overrides = {}) {
  const Topology topology = load_topology(preset, overrides);
  return {topology, place(topology, {.gpus = gpus})};
}

const Layer& layer_of(const LayerSummary& summary, LinkKind kind) {
  return summary.layers.at(std::ranges::find(summary.layers, kind, &Layer::kind) - summary.layers.begin());
}

const Layer& bottleneck_of(const LayerSummary& summary) {
  return summary.layers.at(summary.bottleneck.value());
}

TEST(Layers, NicsLimitTheShareOfTrafficThatLeavesANode) {
  const Fabric fabric = fabric_of("hgx-h100", 32);
  const LayerSummary summary = summarize_layers(fabric);
  EXPECT_EQ(summary.devices.at(DeviceKind::nvswitch), 4);
  EXPECT_EQ(layer_of(summary, LinkKind::memory).links, 32);
  EXPECT_EQ(layer_of(summary, LinkKind::uplink).links, 0);
  EXPECT_EQ(bottleneck_of(summary).kind, LinkKind::nic);
  EXPECT_EQ(bottleneck_of(summary).links, 32);
  EXPECT_NEAR(gigabytes(bottleneck_of(summary).all_to_all),
              gigabytes(fabric.topology().network->nic.usable()) * 31 / 24, 1e-6);
}

TEST(Layers, AMeshCountsEachPairOnce) {
  const Fabric fabric = fabric_of("mi300x", 8);
  const LayerSummary summary = summarize_layers(fabric);
  EXPECT_EQ(bottleneck_of(summary).links, 28);
  EXPECT_NEAR(gigabytes(bottleneck_of(summary).all_to_all), gigabytes(fabric.topology().nvlink->link.usable()), 1e-6);
}

TEST(Layers, OneSlowNicIsNamed) {
  const Fabric fabric = fabric_of("hgx-h100", 64, {"faults.nic=3/1 at 50%"});
  const LayerSummary summary = summarize_layers(fabric);
  const Layer& layer = bottleneck_of(summary);
  EXPECT_THAT(fabric.name_of_link(layer.tightest), testing::HasSubstr("node 3 nic 1"));
  EXPECT_NEAR(gigabytes(layer.all_to_all), gigabytes(layer.fastest) / 2 * 63 / 56, 1e-6);
}

TEST(Layers, ASampleAgreesWithTheWholeWhereNoTwoRanksAreAlike) {
  const LayerSummary whole = summarize_layers(fabric_of("hgx-h100", 8192, {"network.oversubscription=4"}));
  const LayerSummary sample =
      summarize_layers(fabric_of("hgx-h100", 8192, {"network.oversubscription=4", "network.routing=ecmp"}));
  EXPECT_FALSE(whole.sampled);
  EXPECT_TRUE(sample.sampled);
  EXPECT_EQ(bottleneck_of(sample).kind, LinkKind::uplink);
  EXPECT_NEAR(gigabytes(bottleneck_of(sample).all_to_all), gigabytes(bottleneck_of(whole).all_to_all), 0.01);
}

TEST(Layers, OneGpuHasNoBottleneck) {
  EXPECT_FALSE(summarize_layers(fabric_of("hgx-h100", 1)).bottleneck);
}

}  // namespace
}  // namespace tutti::import
