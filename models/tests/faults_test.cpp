#include "models/tests/route_checks.hpp"

namespace tutti {
namespace {

using enum LinkKind;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Faults, ASlowNicIsSlowBothWaysAndAlone) {
  const Fabric fabric = preset_fabric("hgx-h100", 32, {"faults.nic=3/0 at 50%"});
  EXPECT_NEAR(rate_on(fabric, 24, 0, 1), 24.5, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 0, 24, 2), 24.5, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 25, 1, 1), 49, 1e-9);
  EXPECT_NEAR(rate_on(preset_fabric("aws-p5", 16, {"faults.nic=0/5 dead"}), 1, 9, 1), 3 * 12.5 * 0.95, 1e-9);
}

TEST(Faults, ADeadNicHandsItsGpusToTheNext) {
  const Fabric fabric = preset_fabric("hgx-h100", 16, {"faults.nic=1/7 dead, 1/0 at 0%"});
  EXPECT_EQ(names_on(fabric, fabric.route(15, 0))[1], "node 1 nic 1 -> leaf 1");
  EXPECT_THAT(kinds_on(preset_fabric("pcie-l40s", 16, {"faults.nic=0/0 dead"}), 0, 12),
              ElementsAre(pcie, socket_link, pcie, nic, nic, pcie, pcie));
  // Rank 0 reaches every GPU here, but node 5 cannot leave its rack.
  EXPECT_THAT(refusal("gb200-nvl72", 144, {"node.nics=1", "faults.nic=5/0 dead"}),
              HasSubstr("5/0 dead: GPU 0 of node 18 is unreachable from GPU 0 of node 5"));
}

TEST(Faults, ADeadNvlinkFallsBackOnTheNetwork) {
  const Fabric fabric = preset_fabric("hgx-h100", 8, {"faults.nvlink=0/2 dead, 0/3 at 25%"});
  EXPECT_THAT(kinds_on(fabric, 1, 2), ElementsAre(pcie, nic, nic, pcie));
  EXPECT_NEAR(rate_on(fabric, 3, 0, 0), 450 * 0.82 / 4, 1e-9);
  EXPECT_FALSE(fabric.can_reduce_in(Reducer::nvswitch));

  const Fabric mesh = preset_fabric("mi300x", 8, {"faults.nvlink=0/2/1 dead"});
  EXPECT_TRUE(mesh.route(1, 2).staged);
  EXPECT_THAT(kinds_on(mesh, 1, 3), ElementsAre(nvlink));
  EXPECT_THAT(refusal("mi300x", 8, {"network=none", "faults.nvlink=0/1/2 dead"}), HasSubstr("is unreachable"));
}

TEST(Faults, UplinksLeaveThePoolOrTheHash) {
  const Fabric pooled = preset_fabric("hgx-h100", 16, {"faults.uplink=0/4 dead, 1 at 50%"});
  EXPECT_NEAR(rate_on(pooled, 0, 9, 2), 31 * 49, 1e-9);
  EXPECT_NEAR(rate_on(pooled, 0, 9, 3), 16 * 49, 1e-9);

  const Fabric hashed =
      preset_fabric("hgx-h100", 16, {"network.routing=ecmp", "network.nodes_per_leaf=2", "faults.uplink=0/0 dead"});
  for (int to = 10; to < 16; ++to) EXPECT_EQ(hashed.route(0, to).links[2], hashed.route(0, 9).links[2]);
  EXPECT_THAT(refusal("hgx-h100", 16, {"faults.uplink=3 dead"}), HasSubstr("the faults leave no way between them"));
}

TEST(Faults, StragglersAreSlowOrLate) {
  const Fabric fabric = preset_fabric("hgx-h100", 8, {"faults.rank=1 at 50%, 2 late 20 us, 3 at 10% late 1 ms"});
  EXPECT_EQ(fabric.speed(0), 1);
  EXPECT_EQ(fabric.speed(1), 0.5);
  EXPECT_EQ(fabric.start_delay(1).count(), 0);
  EXPECT_DOUBLE_EQ(fabric.start_delay(2).count(), 20e-6);
  EXPECT_DOUBLE_EQ(fabric.speed(3), 0.1);
  EXPECT_DOUBLE_EQ(fabric.start_delay(3).count(), 1e-3);
}

TEST(Faults, NoneIsIgnored) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"faults.nic=2/0 dead", "'2/0 dead' does not name a NIC that the job uses"},
      {"faults.nic=0/8 dead", "does not name a NIC"},
      {"faults.nvlink=0/1/2 dead", "does not name an NVLink"},
      {"faults.uplink=8 at 50%", "does not name an uplink"},
      {"faults.uplink=0/32 dead", "does not name an uplink"},
      {"faults.rank=16 at 50%", "does not name a rank"},
      {"faults.rank=1 dead", "is not like 'RANK at 50%'"},
      {"faults.nic=0 dead", "is not like 'NODE/NIC at 50%'"},
      {"faults.nic=0/0", "is not like"},
      {"faults.nic=0/0 late 1 us", "is not like"},
      {"faults.nic=0/0 at 50", "needs a unit"},
      {"faults.nic=0/0 dead, 0/0 at 5%", "repeats the target"},
  };
  for (const auto& [fault, message] : cases) EXPECT_THAT(refusal("hgx-h100", 16, {fault}), HasSubstr(message));
}

}  // namespace
}  // namespace tutti
