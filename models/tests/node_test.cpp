#include "models/tests/route_checks.hpp"
#include "models/tests/scratch_folder.hpp"

namespace tutti {
namespace {

using enum LinkKind;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Mesh, EachPairHasItsOwnShareOfAFullNode) {
  for (const int gpus : {2, 8}) {
    const Fabric fabric = preset_fabric("mi300x", gpus);
    EXPECT_TRUE(fabric.nvlink_is_mesh());
    EXPECT_THAT(names_on(fabric, fabric.route(1, 0)), ElementsAre("node 0 gpu 1 -> node 0 gpu 0"));
    EXPECT_NEAR(rate_on(fabric, 0, 1, 0), 64 * 0.82, 1e-9);
    EXPECT_NEAR(microseconds(fabric.route(0, 1)), 0.7, 1e-9);
  }
  EXPECT_FALSE(preset_fabric("hgx-h100", 8).nvlink_is_mesh());
  EXPECT_THAT(refusal("gb200-nvl72", 8, {"nvlink.kind=mesh"}), HasSubstr("nodes_per_domain must be 1"));
}

TEST(PcieTree, RoutesClimbNoHigherThanTheyMust) {
  const Fabric fabric = preset_fabric("pcie-l40s", 8, {"node.pcie_switches=4", "network=none"});
  EXPECT_THAT(kinds_on(fabric, 0, 1), ElementsAre(pcie, pcie));
  EXPECT_THAT(kinds_on(fabric, 0, 2), ElementsAre(pcie, pcie, pcie, pcie));
  EXPECT_THAT(kinds_on(fabric, 0, 7), ElementsAre(pcie, pcie, socket_link, pcie, pcie));
  EXPECT_EQ(names_on(fabric, fabric.route(7, 0))[2], "node 0 root complex 1 -> node 0 root complex 0");
  EXPECT_NEAR(rate_on(fabric, 0, 7, 1), 31.5 * 0.64, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 0, 7, 2), 32, 1e-9);
  EXPECT_NEAR(microseconds(fabric.route(0, 7)), 2.5, 1e-9);
  EXPECT_FALSE(fabric.route(0, 7).staged);
}

TEST(PcieTree, StandsInForAMissingNvlink) {
  const Fabric fabric = preset_fabric("hgx-h100", 16, {"nvlink=none"});
  EXPECT_THAT(kinds_on(fabric, 0, 7), ElementsAre(pcie, pcie));
  EXPECT_THAT(kinds_on(fabric, 0, 8), ElementsAre(pcie, pcie, nic, nic, pcie, pcie));
  EXPECT_EQ(fabric.route(0, 7).links[0], fabric.route(0, 8).links[0]);
  EXPECT_THAT(refusal("hgx-h100", 8, {"node.sockets=2"}), HasSubstr("'socket_link.bandwidth' is missing"));
}

TEST(NicAffinity, FollowsTheList) {
  const Fabric fabric = preset_fabric("hgx-h100", 16, {"node.nics=2", "node.nic_of_gpu=[1,0,1,0,1,0,1,0]"});
  EXPECT_EQ(names_on(fabric, fabric.route(2, 8))[1], "node 0 nic 1 -> leaf 1");
  EXPECT_EQ(names_on(fabric, fabric.route(7, 9))[1], "node 0 nic 0 -> leaf 0");
  EXPECT_THAT(refusal("hgx-h100", 8, {"node.nic_of_gpu=0,1"}), HasSubstr("needs a NIC for each of 8 GPUs"));
  EXPECT_THAT(refusal("hgx-h100", 8, {"node.nic_of_gpu=8"}), HasSubstr("'8' is not a whole number from 0 to 7"));
}

TEST(NvlinkDomain, RacksMeetInASecondTier) {
  const Fabric fabric = preset_fabric(
      "gb200-nvl72", 144, {"nvlink.nodes_per_domain=36", "nvlink.nodes_per_rack=18", "nvlink.oversubscription=2"});
  EXPECT_THAT(kinds_on(fabric, 0, 71), ElementsAre(nvlink, nvlink));
  EXPECT_THAT(kinds_on(fabric, 71, 72), ElementsAre(nvlink, nvlink_uplink, nvlink_uplink, nvlink));
  EXPECT_NEAR(rate_on(fabric, 71, 72, 1), 36 * 900 * 0.82, 1e-6);
  EXPECT_NEAR(microseconds(fabric.route(71, 72)), 1.6, 1e-9);
  EXPECT_NEAR(microseconds(fabric.route_to(Reducer::nvswitch, 0)), 0.8, 1e-9);
  EXPECT_THAT(refusal("gb200-nvl72", 8, {"nvlink.oversubscription=2"}), HasSubstr("needs fewer nodes_per_rack"));
}

TEST(NodeTypes, ComeFirstAndKeepTheirOwnHardware) {
  const ScratchFolder folder;
  folder.write("slow.yaml", "extends: gb200-nvl72\nnic.bandwidth: 100 Gb/s\n");
  const std::string file =
      folder.write("t.yaml", "extends: hgx-h100\nnode_types:\n- {extends: slow.yaml, count: 2}\n- 1 x mi300x\n");
  const Fabric fabric = preset_fabric(file, 24);
  EXPECT_EQ(fabric.seats().back().node, 3);
  EXPECT_NEAR(rate_on(fabric, 0, 7, 0), 900 * 0.82, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 8, 9, 0), 64 * 0.82, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 16, 17, 0), 450 * 0.82, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 0, 16, 1), 12.5 * 0.98, 1e-9);
  EXPECT_NEAR(rate_on(fabric, 0, 16, 2), 50 * 0.98, 1e-9);
  EXPECT_NEAR(rate_on(preset_fabric(file, 24, {"nic.bandwidth=1 GB/s"}), 0, 16, 1), 0.98, 1e-9);
  EXPECT_FALSE(fabric.can_reduce_in(Reducer::nvswitch));
  EXPECT_EQ(place(fabric.topology(), {}).size(), 16U);
  EXPECT_THROW(place(fabric.topology(), {.nodes = 2, .gpus = 9}), InputError);
  EXPECT_THROW(place(fabric.topology(), {.nodes = 1'000'000}), InputError);
  EXPECT_THAT(refusal(folder.write("u.yaml", "extends: hgx-h100\nnode_types:\n- 1 x u.yaml"), 8),
              HasSubstr("u.yaml:3: 'u.yaml' cannot be a node type"));
}

class Listed : public testing::Test {
 protected:
  std::string file(const std::string& links) {
    return folder_.write("t.yaml", "extends: [parts/host]\nnode.gpus: 32\nlinks:\n" + links);
  }

  ScratchFolder folder_;
};

TEST_F(Listed, RoutesTakeTheFewestLinks) {
  const Fabric fabric = preset_fabric(file("- gpu0 - hub at 10 GB/s after 1 us\n- hub - gpu1 at 20 GB/s after 2 us\n"
                                           "- hub - nic at 5 GB/s after 1 us\n- nic - gpu2 at 5 GB/s after 1 us\n"
                                           "- gpu2 - gpu0/1 at 30 GB/s after 9 us\n"
                                           "- nic - gpu3 at 5 GB/s after 1 us\n"),
                                      4);
  EXPECT_THAT(names_on(fabric, fabric.route(1, 0)), ElementsAre("node 0 gpu 1 -> hub", "hub -> node 0 gpu 0"));
  EXPECT_DOUBLE_EQ(rate_on(fabric, 1, 0, 0), 20);
  EXPECT_NEAR(microseconds(fabric.route(1, 0)), 3, 1e-9);
  EXPECT_THAT(kinds_on(fabric, 1, 2), ElementsAre(listed));
  EXPECT_FALSE(fabric.route(1, 0).staged);
  EXPECT_TRUE(fabric.route(0, 3).staged);
}

TEST_F(Listed, OtherPairsKeepTheirUsualRoutes) {
  const Fabric fabric = preset_fabric("pcie-l40s", 4, {"links=gpu0 - gpu1 at 56 GB/s after 1 us"});
  EXPECT_THAT(kinds_on(fabric, 0, 1), ElementsAre(listed));
  EXPECT_THAT(kinds_on(fabric, 1, 2), ElementsAre(pcie, pcie));
}

TEST_F(Listed, ErrorsNameTheLine) {
  const std::string first = "- gpu0 - gpu1 at 1 GB/s after 1 us\n";
  EXPECT_THAT(refusal(file(first), 3), HasSubstr("t.yaml:3: GPU 2 of node 0 is unreachable from GPU 0"));
  EXPECT_THAT(refusal(file(first + "- gpu1 - gpu2 at 1 after 1 us"), 3),
              HasSubstr("t.yaml:5: links: '1' needs a unit"));
  EXPECT_THAT(refusal(file(first + "- gpu1 to gpu2"), 3), HasSubstr("t.yaml:5: links: 'gpu1 to gpu2' is not like"));
  EXPECT_THAT(refusal(file(first + first), 2), HasSubstr("t.yaml:5: links: gpu0/0 and gpu0/1 are joined twice"));
  std::string chain;
  for (int gpu = 0; gpu < 17; ++gpu) chain += fmt::format("- gpu{} - gpu{} at 1 GB/s after 1 us\n", gpu, gpu + 1);
  EXPECT_EQ(preset_fabric(file(chain), 17).route(0, 16).links.size(), 16U);
  EXPECT_THAT(refusal(file(chain), 18), HasSubstr("has 17 links, which is past the limit of 16"));
}

}  // namespace
}  // namespace tutti
