#include <set>

#include "models/tests/route_checks.hpp"

namespace tutti {
namespace {

std::size_t rank_colours(const Fabric& fabric) {
  std::set<std::uint64_t> colours;
  for (int rank = 0; rank < fabric.ranks(); ++rank) colours.insert(fabric.symmetry_of(rank));
  return colours.size();
}

TEST(Symmetry, RegularClustersHaveAHandfulOfColours) {
  for (const std::string_view name : preset_names()) {
    EXPECT_EQ(rank_colours(preset_fabric(std::string(name), 8)), 1U) << name;
    EXPECT_LE(rank_colours(preset_fabric(std::string(name), 8 * 1009)), 3U) << name;
  }
  const Fabric fabric = preset_fabric("hgx-h100", 100'000);
  std::set<std::uint64_t> link_colours;
  for (const Link& link : fabric.links()) link_colours.insert(link.symmetry);
  // Full leaves and the last one, each with memory and both directions of NVLink, PCIe and NIC.
  EXPECT_EQ(rank_colours(fabric), 2U);
  EXPECT_EQ(link_colours.size(), 2U * 7);
}

TEST(Symmetry, AFaultSplitsByDistanceFromIt) {
  for (const char* fault : {"faults.nic=3/0 at 50%", "faults.rank=24 late 1 us"}) {
    const Fabric fabric = preset_fabric("hgx-h100", 1024, {fault});
    // The GPU, its node, its leaf, the other leaves of its row, and the rest.
    EXPECT_EQ(rank_colours(fabric), 5U);
    EXPECT_NE(fabric.symmetry_of(24), fabric.symmetry_of(25));
    EXPECT_EQ(fabric.symmetry_of(25), fabric.symmetry_of(31));
    EXPECT_EQ(fabric.symmetry_of(0), fabric.symmetry_of(8));
  }
}

TEST(Symmetry, HashedRoutesLeaveNone) {
  EXPECT_EQ(rank_colours(preset_fabric("hgx-h100", 64, {"network.routing=ecmp"})), 64U);
  EXPECT_EQ(rank_colours(preset_fabric("hgx-h100", 8, {"network.routing=ecmp"})), 1U);
  EXPECT_EQ(rank_colours(preset_fabric("hgx-h100", 8, {"network.routing=ecmp", "faults.nvlink=0/0 dead"})), 8U);
}

}  // namespace
}  // namespace tutti
