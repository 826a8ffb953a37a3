#include "models/tests/route_checks.hpp"

namespace tutti {
namespace {

using enum LinkKind;
using testing::ElementsAre;

TEST(Fabric, RoutesTakeNvlinkThenTheRailThenTheSpine) {
  const Fabric fabric = preset_fabric("hgx-h100", 16, {"network.oversubscription=2:1"});
  EXPECT_THAT(kinds_on(fabric, 0, 7), ElementsAre(nvlink, nvlink));
  EXPECT_THAT(kinds_on(fabric, 3, 11), ElementsAre(pcie, nic, nic, pcie));
  EXPECT_THAT(kinds_on(fabric, 3, 12), ElementsAre(pcie, nic, uplink, uplink, nic, pcie));
  EXPECT_FALSE(fabric.route(0, 7).staged);
  EXPECT_TRUE(fabric.route(3, 11).staged);
  EXPECT_GT(fabric.route(3, 12).latency, fabric.route(3, 11).latency);
}

TEST(Fabric, OppositeDirectionsShareNoLink) {
  const Fabric fabric = preset_fabric("hgx-h100", 16);
  for (const LinkId link : fabric.route(0, 8).links) {
    EXPECT_THAT(fabric.route(8, 0).links, testing::Not(testing::Contains(link)));
  }
}

TEST(Fabric, NeighboursShareANicWhereThereAreFewer) {
  const Fabric fabric = preset_fabric("hgx-h100", 16, {"node.nics=4"});
  EXPECT_EQ(fabric.route(0, 8).links[1], fabric.route(1, 8).links[1]);
  EXPECT_NE(fabric.route(1, 8).links[1], fabric.route(2, 8).links[1]);
}

TEST(Fabric, NvlinkSpansARackAndNoFurther) {
  const Fabric fabric = preset_fabric("gb200-nvl72", 144);
  EXPECT_THAT(kinds_on(fabric, 0, 71), ElementsAre(nvlink, nvlink));
  EXPECT_THAT(kinds_on(fabric, 71, 72), testing::Contains(nic));
}

TEST(Fabric, AnUnreachableGpuIsAnErrorOnlyInAJobThatHasIt) {
  EXPECT_EQ(preset_fabric("hgx-h100", 8, {"node.nics=0"}).ranks(), 8);
  EXPECT_THAT([] { preset_fabric("hgx-h100", 16, {"network=none"}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("--set network=none: GPU 0 of node 1 is unreach")));
}

TEST(Placement, NodesFillTheFewestDomainsEvenly) {
  const Topology rack = load_topology("gb200-nvl72");
  const Placement seats = place(rack, {.nodes = 32});
  ASSERT_EQ(seats.size(), 128U);
  EXPECT_EQ(seats[63].domain, 0);
  EXPECT_EQ(seats[64].domain, 1);
  EXPECT_EQ(place(rack, {}).size(), 72U);
  EXPECT_EQ(place(rack, {.gpus_per_node = 2, .gpus = 8}).back().node, 3);
}

TEST(Placement, SizesThatDisagreeAreRefused) {
  const Topology node = load_topology("hgx-h100");
  EXPECT_THROW(place(node, {.gpus_per_node = 9}), InputError);
  EXPECT_THROW(place(node, {.nodes = 2, .gpus = 17}), InputError);
  EXPECT_THROW(place(node, {.nodes = 2, .gpus_per_node = 4, .gpus = 7}), InputError);
  EXPECT_THROW(place(node, {.nodes = 1'000'000}), InputError);
}

}  // namespace
}  // namespace tutti
