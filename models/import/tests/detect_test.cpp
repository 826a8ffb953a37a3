#include "models/import/detect.hpp"

#include "models/import/tests/fixtures.hpp"
#include "models/tests/scratch_folder.hpp"

namespace tutti::import {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

/// hwloc's XML for a socket with one switch. On it are two GPUs, whose idle links have slowed down, and a NIC.
std::string socket_xml(int socket) {
  return fmt::format(
      R"(
<object type="Package" os_index="{0}" {2}>
  <object type="NUMANode" os_index="{0}" {2}/>
  <object type="PU" os_index="{0}" {2}/>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[{1}0-{1}5]">
    <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[{1}1-{1}5]" pci_busid="0000:{1}0:01.0"
            pci_type="0604 [8086:0001] [0000:0000] 00" pci_link_speed="31.5">
      <object type="PCIDev" pci_busid="0000:{1}3:00.0" pci_type="0302 [10de:2330] [0000:0000] 00" pci_link_speed="4"/>
      <object type="PCIDev" pci_busid="0000:{1}4:00.0" pci_type="0302 [10de:2330] [0000:0000] 00" pci_link_speed="4"/>
      <object type="PCIDev" pci_busid="0000:{1}5:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00" pci_link_speed="63">
        <object type="OSDev" name="mlx5_{0}" osdev_type="3"/>
        <object type="OSDev" name="eth{0}" osdev_type="2"/>
      </object>
    </object>
  </object>
</object>)",
      socket, socket + 1,
      fmt::format(R"(cpuset="0x{0}" complete_cpuset="0x{0}" nodeset="0x{0}" complete_nodeset="0x{0}")", socket + 1));
}

class Detect : public testing::Test {
 protected:
  Detect() {
    describe_machine(socket_xml(0) + socket_xml(1));
    for (const std::string nic : {"mlx5_0", "mlx5_1"}) {
      folder_.write("sys/class/infiniband/" + nic + "/ports/1/state", "4: ACTIVE\n");
      folder_.write("sys/class/infiniband/" + nic + "/ports/1/rate", "200 Gb/sec (4X HDR)\n");
    }
    folder_.write("sys/class/net/eth0/speed", "25000\n");
    folder_.write("sys/class/net/eth1/speed", "-1\n");
  }
  ~Detect() override { unsetenv("MOCK_BRIDGES"); }

  void describe_machine(const std::string& sockets) {
    folder_.write("hwloc.xml", R"(<?xml version="1.0" encoding="UTF-8"?>
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0x3" complete_cpuset="0x3" allowed_cpuset="0x3" nodeset="0x3"
        complete_nodeset="0x3" allowed_nodeset="0x3">)" +
                                   sockets + "</object></topology>");
  }

  ScratchFolder folder_;
  Probes probes_{TUTTI_MOCK_GPU_LIBRARIES, {TUTTI_MOCK_GPU_LIBRARIES}, folder_.path("sys"), folder_.path("hwloc.xml")};
};

TEST_F(Detect, JoinsNvmlHwlocAndSysfs) {
  const Node node = detect_node(probes_);
  ASSERT_EQ(node.gpus.size(), 4U);
  ASSERT_EQ(node.nics.size(), 2U);
  EXPECT_THAT(node.assumptions, ElementsAre());
  const Gpu& last = node.gpus[3];
  EXPECT_EQ(last.pci_id, "10de:2330");
  EXPECT_EQ(last.architecture, "sm90");
  EXPECT_EQ(last.switch_links, 18);
  EXPECT_EQ(last.slot.socket, 1);
  EXPECT_NEAR(gigabytes(last.slot.link), 63, 0.05);
  EXPECT_NEAR(gigabytes(last.slot.uplink), 31.5, 0.05);
  EXPECT_TRUE(last.slot.shares_switch_with(node.nics[1].slot));
  EXPECT_FALSE(last.slot.shares_switch_with(node.nics[0].slot));
  EXPECT_EQ(gigabytes(node.nics[1].speed), 25);
}

TEST_F(Detect, TracesBridgesToTheirFarEnds) {
  setenv("MOCK_BRIDGES", "1", 1);
  const Node node = detect_node(probes_);
  EXPECT_EQ(node.gpus[2].links(), 12);
  EXPECT_THAT(node.gpus[2].peer_links, ElementsAre(Pair(3, 12)));
}

TEST_F(Detect, AsksRocmSmiWhereThereIsNoNvml) {
  probes_.nvml = folder_.path("missing.so");
  const Node node = detect_node(probes_);
  EXPECT_EQ(node.gpus[2].pci_id, "1002:74a1");
  EXPECT_EQ(node.gpus[2].slot.socket, 1);
  EXPECT_THAT(node.gpus[2].peer_links, ElementsAre(Pair(0, 1), Pair(1, 1), Pair(3, 1)));
}

TEST_F(Detect, UsesEthernetOnlyWhereNoRdmaPortIsUp) {
  folder_.write("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN\n");
  EXPECT_THAT(detect_node(probes_).nics, ElementsAre(testing::Field(&Nic::name, "mlx5_1")));
  folder_.write("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n");
  const Node node = detect_node(probes_);
  ASSERT_THAT(node.nics, ElementsAre(testing::Field(&Nic::name, "eth0")));
  EXPECT_EQ(gigabytes(node.nics[0].speed), 3.125);
}

TEST_F(Detect, SaysSoWhereThePcieTreeLacksAGpu) {
  describe_machine(socket_xml(0));
  const Node node = detect_node(probes_);
  EXPECT_EQ(node.gpus.size(), 4U);
  EXPECT_THAT(node.assumptions, mentions("hwloc does not see"));
}

TEST_F(Detect, SaysWhyItFoundNoGpu) {
  probes_.nvml = folder_.path("no-nvml.so");
  probes_.rocm_smi = {folder_.path("no-rocm.so")};
  EXPECT_THAT(refusal_of([&] { detect_node(probes_); }),
              AllOf(HasSubstr("found no GPU"), HasSubstr("no-nvml.so"), HasSubstr("no-rocm.so")));
}

}  // namespace
}  // namespace tutti::import
