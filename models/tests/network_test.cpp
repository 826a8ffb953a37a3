#include <set>

#include "models/tests/route_checks.hpp"

namespace tutti {
namespace {

using enum LinkKind;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double nic_rate = 50 * 0.98;

TEST(Network, AFatTreePutsAllOfANodesNicsOnOneLeaf) {
  const Fabric fabric = preset_fabric(
      "hgx-h100", 32, {"network.kind=fat_tree", "network.nodes_per_leaf=2", "network.oversubscription=4"});
  EXPECT_THAT(kinds_on(fabric, 3, 12), ElementsAre(pcie, nic, nic, pcie));
  EXPECT_THAT(kinds_on(fabric, 3, 19), ElementsAre(pcie, nic, uplink, uplink, nic, pcie));
  EXPECT_NEAR(rate_on(fabric, 3, 19, 2), 4 * nic_rate, 1e-9);
  EXPECT_FALSE(fabric.keeps_to_rails());
  EXPECT_TRUE(preset_fabric("hgx-h100", 16).keeps_to_rails());
}

TEST(Network, EachOfThreeTiersHasItsOwnOversubscription) {
  const Fabric fabric = preset_fabric("hgx-h100", 64,
                                      {"network.tiers=3", "network.nodes_per_leaf=2", "network.oversubscription=2",
                                       "network.spine_oversubscription=4"});
  EXPECT_THAT(kinds_on(fabric, 0, 16), ElementsAre(pcie, nic, uplink, uplink, nic, pcie));
  EXPECT_THAT(kinds_on(fabric, 0, 32), ElementsAre(pcie, nic, uplink, spine_uplink, spine_uplink, uplink, nic, pcie));
  EXPECT_NEAR(rate_on(fabric, 0, 32, 3), 32.0 / 2 / 4 * nic_rate, 1e-9);
  EXPECT_NEAR(microseconds(fabric.route(0, 32)), 4 + 4 * 0.3, 1e-9);
  EXPECT_THAT(refusal("hgx-h100", 8, {"network.spine_oversubscription=2"}), HasSubstr("needs three tiers"));
  EXPECT_THAT(refusal("hgx-h100", 8, {"network.tiers=3", "network.nodes_per_pod=33"}), HasSubstr("not a multiple"));
}

TEST(Network, ADragonflyTakesOneHopInAGroupAndThreeBetweenGroups) {
  const Fabric pooled = preset_fabric("gh200-slingshot", 1536);
  const Fabric minimal = preset_fabric("gh200-slingshot", 1536, {"network.routing=ecmp"});
  for (const Fabric* fabric : {&pooled, &minimal}) {
    EXPECT_NEAR(microseconds(fabric->route(0, 16)), 4 + 0.35, 1e-9);
    EXPECT_NEAR(microseconds(fabric->route(0, 512)), 4 + 3 * 0.35, 1e-9);
  }
  EXPECT_THAT(kinds_on(pooled, 0, 512), ElementsAre(pcie, nic, global, global, nic, pcie));
  EXPECT_NEAR(rate_on(pooled, 0, 512, 2), 256 * 25 * 0.98, 1e-6);
  EXPECT_EQ(names_on(minimal, minimal.route(0, 1024))[3], "group 0 -> group 2");
  EXPECT_NEAR(rate_on(minimal, 0, 1024, 3), 128 * 25 * 0.98, 1e-6);
}

TEST(Network, EcmpCollidesAsItsSeedSays) {
  const auto uplinks = [](const char* seed) {
    const Fabric fabric = preset_fabric("hgx-h100", 512, {"network.routing=ecmp", seed});
    EXPECT_NEAR(rate_on(fabric, 0, 256, 2), nic_rate, 1e-9);
    std::vector<LinkId> taken;
    for (int node = 0; node < 32; ++node) taken.push_back(fabric.route(8 * node, 256 + 8 * node).links[2]);
    return taken;
  };
  const std::vector<LinkId> taken = uplinks("network.seed=1");
  EXPECT_EQ(taken, uplinks("network.seed=1"));
  EXPECT_NE(taken, uplinks("network.seed=2"));
  // 32 flows on 32 uplinks are expected to use 20.4.
  EXPECT_NEAR(std::set(taken.begin(), taken.end()).size(), 20.4, 5);
}

TEST(Network, PlacementChoosesTheLeaves) {
  const auto leaves = [](const char* placement, const char* cluster) {
    const Fabric fabric =
        preset_fabric("hgx-h100", 64, {"network.kind=fat_tree", "network.nodes_per_leaf=4", placement, cluster});
    std::vector<int> indices;
    for (int node = 0; node < 8; ++node) {
      indices.push_back(
          fabric.devices()[fabric.links()[fabric.route_to(Reducer::network, 8 * node).links[1]].to].index);
    }
    return indices;
  };
  EXPECT_THAT(leaves("placement=compact", "network.nodes=64"), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_THAT(leaves("placement=spread", "network.nodes=none"), ElementsAre(0, 1, 0, 1, 0, 1, 0, 1));
  EXPECT_THAT(leaves("placement=spread", "network.nodes=64"), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  const std::vector<int> shuffled = leaves("placement=random", "network.nodes=none");
  EXPECT_THAT(shuffled, testing::UnorderedElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_FALSE(std::ranges::is_sorted(shuffled));
  EXPECT_THAT(refusal("hgx-h100", 64, {"network.nodes=7"}), HasSubstr("needs room for 8 nodes"));
}

TEST(Reducers, OneRankCarriesEachUplinkButAllHaveTheLatencyOfTheClimb) {
  const Fabric fabric = preset_fabric("hgx-h100", 32, {"network.oversubscription=2", "network.nodes_per_leaf=2"});
  ASSERT_TRUE(fabric.can_reduce_in(Reducer::nvswitch) && fabric.can_reduce_in(Reducer::network));
  EXPECT_THAT(names_on(fabric, fabric.route_to(Reducer::nvswitch, 9)), ElementsAre("node 1 gpu 1 -> nvswitch 1"));
  EXPECT_NEAR(microseconds(fabric.route_from(Reducer::nvswitch, 9)), 0.4, 1e-9);
  const Route down = fabric.route_from(Reducer::network, 9);
  EXPECT_THAT(names_on(fabric, down), ElementsAre("leaf 1 -> node 1 nic 1", "node 1 nic 1 -> node 1 gpu 1"));
  EXPECT_NEAR(microseconds(down), 2.3, 1e-9);
  EXPECT_TRUE(down.staged);
  EXPECT_THAT(names_on(fabric, fabric.route_to(Reducer::network, 17)),
              testing::Contains(testing::HasSubstr("leaf 9 -> spine")));
  EXPECT_NEAR(microseconds(preset_fabric("hgx-h100", 16).route_to(Reducer::network, 1)), 2, 1e-9)
      << "one leaf joins the rail";
  EXPECT_FALSE(preset_fabric("hgx-a100", 16).can_reduce_in(Reducer::nvswitch));
  EXPECT_FALSE(preset_fabric("aws-p5", 16).can_reduce_in(Reducer::network));
}

TEST(Network, EveryRouteIsAnUnbrokenChainWithoutRepeats) {
  for (const std::string_view name : preset_names()) {
    const Fabric fabric = preset_fabric(std::string(name), 1201, {"network.routing=ecmp", "faults.nic=1/0 dead"});
    for (int pair = 0; pair < 2000; ++pair) {
      const int from = pair % 23;
      const int to = pair * 7 % fabric.ranks();
      const auto links = fabric.route(from, to).links;
      ASSERT_EQ(std::set(links.begin(), links.end()).size(), links.size()) << name;
      int at = fabric.links()[fabric.memory_of(from)].from;
      for (const LinkId link : links)
        ASSERT_EQ(fabric.links()[link].from, std::exchange(at, fabric.links()[link].to)) << name;
      ASSERT_EQ(at, fabric.links()[fabric.memory_of(to)].from) << name;
    }
  }
}

}  // namespace
}  // namespace tutti
