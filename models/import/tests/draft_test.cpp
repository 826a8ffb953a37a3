#include "models/import/draft.hpp"

#include "models/fabric.hpp"
#include "models/import/files.hpp"
#include "models/import/smi_matrix.hpp"
#include "models/import/tests/fixtures.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/topology_file.hpp"

namespace tutti::import {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// GPUs on one socket's root complex, each with PCIe 4.0 x16.
Node plain_node(int gpus, const std::string& pci_id) {
  Node node;
  node.gpus.assign(gpus, {.slot = {.link = pcie_bandwidth(16, 16)}, .pci_id = pci_id});
  return node;
}

Nic nic_of(const std::string& name, double gigabits, const Slot& slot = {}) {
  return {.slot = slot, .name = name, .speed = Bandwidth{gigabits * 1e9 / 8}};
}

class Drafts : public testing::Test {
 protected:
  /// Goes through the YAML, as a user does.
  Topology topology_of(const Node& node, const std::string& gpu = "", const std::string& source = "a test") {
    const Draft draft = draft_topology(node, source, gpu);
    assumptions_ = draft.assumptions;
    Topology topology = load_topology(folder_.write("imported.yaml", to_yaml(draft)));
    EXPECT_EQ(Fabric(topology, place(topology, {})).ranks(), std::ssize(node.gpus));
    return topology;
  }

  ScratchFolder folder_;
  std::vector<std::string> assumptions_;
};

TEST_F(Drafts, AMatrixGivesTheShapeAndEveryRateIsMarkedAssumed) {
  const Topology topology = topology_of(read_smi_matrix(switched_matrix, "matrix"));
  EXPECT_EQ(topology.nics_per_node, 2);
  EXPECT_EQ(topology.pcie_tree->sockets, 2);
  EXPECT_EQ(topology.pcie_tree->switches, 2);
  EXPECT_EQ(topology.rail_of(2), 1);
  EXPECT_EQ(gigabytes(topology.nvlink->link.bandwidth), 300);
  for (const char* key : {"gpu.memory_bandwidth", "nvlink.bandwidth", "pcie.bandwidth", "nic.bandwidth"}) {
    EXPECT_EQ(topology.settings.find(key)->origin, "assumed") << key;
  }
  EXPECT_THAT(assumptions_, mentions("a100 fits best"));
  EXPECT_THAT(assumptions_, mentions("leaves out storage0"));
}

TEST_F(Drafts, ANamedModelSetsTheRateOfEachLink) {
  const Node node = read_smi_matrix(switched_matrix, "matrix");
  EXPECT_EQ(gigabytes(topology_of(node, "B200").nvlink->link.bandwidth), 600);
  EXPECT_THAT(assumptions_, Not(mentions("fits best")));
  EXPECT_THAT(refusal_of([&] { topology_of(node, "l40s"); }), HasSubstr("which the model l40s lacks"));
  EXPECT_THAT(refusal_of([&] { topology_of(node, "h1000"); }), HasSubstr("unknown GPU 'h1000'"));
}

TEST_F(Drafts, WhatTheNodeLacksIsNotInherited) {
  const Topology topology = topology_of(plain_node(3, "10de:2331"));
  EXPECT_FALSE(topology.nvlink);
  EXPECT_FALSE(topology.network);
  EXPECT_EQ(topology.nics_per_node, 0);
  EXPECT_EQ(gigabytes(topology.memory.bandwidth), 2000);
  EXPECT_NEAR(gigabytes(topology.pcie_tree->link.bandwidth), 31.5, 0.05);
}

TEST_F(Drafts, EveryModelImportsWithItsUsualLinks) {
  for (const char* model : {"v100", "a100", "a100-pcie", "h100", "h200", "gh200", "b200", "gb200", "b300", "gb300",
                            "l40s", "rtx-pro-6000", "mi300x", "mi355x"}) {
    for (const int gpus : {1, 4}) {
      Node node = plain_node(gpus, "");
      for (Gpu& gpu : node.gpus) gpu.links_known = false;
      node.gpus.back().slot.socket = 1;
      node.nics = {nic_of("eth0", 100)};
      EXPECT_EQ(gigabytes(topology_of(node, model).network->nic.bandwidth), 12.5) << model;
    }
  }
}

TEST_F(Drafts, PartOfAMeshKeepsOnlyItsOwnLinks) {
  Node node = plain_node(3, "1002:74a1");
  for (int gpu = 0; gpu < 3; ++gpu) node.gpus[gpu].peer_links = {{(gpu + 1) % 3, 1}, {(gpu + 2) % 3, 1}};
  const Topology topology = topology_of(node);
  EXPECT_EQ(topology.nvlink->kind, NvlinkKind::mesh);
  EXPECT_EQ(gigabytes(topology.nvlink->link.bandwidth), 128);
}

TEST_F(Drafts, BridgedPairsBecomeListedLinks) {
  Node node = plain_node(4, "10de:20b5");
  for (int gpu = 0; gpu < 4; ++gpu) node.gpus[gpu].peer_links[gpu ^ 2] = 12;
  const Topology topology = topology_of(node);
  EXPECT_FALSE(topology.nvlink);
  ASSERT_EQ(topology.links.size(), 2U);
  EXPECT_THAT(topology.links[1].ends, ElementsAre("gpu0/1", "gpu0/3"));
  EXPECT_NEAR(gigabytes(topology.links[1].bandwidth), 300 * load_topology("hgx-a100").nvlink->link.efficiency, 0.1);
}

TEST_F(Drafts, UnequalLinksTakeTheSlowestAndSaySo) {
  Node node = plain_node(2, "10de:2330");
  node.gpus[0].switch_links = 18;
  node.gpus[1].switch_links = 16;
  node.gpus[1].slot.link = pcie_bandwidth(16, 8);
  node.nics = {nic_of("mlx5_0", 400, {.link = pcie_bandwidth(8, 16)})};
  const Topology topology = topology_of(node);
  EXPECT_EQ(gigabytes(topology.nvlink->link.bandwidth), 400);
  EXPECT_NEAR(gigabytes(topology.pcie_tree->link.bandwidth), 15.75, 0.01);
  EXPECT_NEAR(gigabytes(topology.network->nic.bandwidth), 15.75, 0.01);
  for (const char* words : {"links differ; each is given 16", "PCIe links differ", "held to the rate"}) {
    EXPECT_THAT(assumptions_, mentions(words));
  }
}

TEST_F(Drafts, GpusUseTheFastestAndThenTheNearestNics) {
  Node node = plain_node(4, "10de:26b9");
  node.gpus[3].slot.socket = 1;
  node.nics = {nic_of("far", 200, {.socket = 1}), nic_of("management", 1), nic_of("near", 200)};
  EXPECT_THAT(topology_of(node).nic_of_gpu, ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(assumptions_, mentions("leaves out management."));
  EXPECT_THAT(assumptions_, mentions("unevenly"));

  node = plain_node(2, "10de:26b9");
  node.nics.assign(8, nic_of("efa", 100));
  EXPECT_EQ(topology_of(node).nics_per_node, 8);
}

TEST_F(Drafts, UsersTextStaysText) {
  Node node = plain_node(2, "10de:26b9");
  node.nics = {nic_of("fast", 200), nic_of("slow\nnodes: 7\rlinks: {", 1)};
  const std::string source = "a: \"b\" #c\nnodes: 9";
  const Topology topology = topology_of(node, "", source);
  EXPECT_EQ(topology.nodes, 1);
  EXPECT_EQ(topology.description, "2 x l40s, from " + source);
}

TEST_F(Drafts, RealFilesImportWithTheirOwnFigures) {
  const std::string samples = TUTTI_SOURCE_DIR "/../shared/samples/";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "There are no samples in " << samples;
  const auto figures_of = [&](const std::string& file) {
    const Topology topology = topology_of(read_node_file(samples + file));
    const auto& nvlink = topology.nvlink;
    return fmt::format(
        "gpus {}, nics {} x {:.0f}, sockets {}, switches {}, pcie {:.0f}, {} {:.0f}, listed {}", topology.gpus_per_node,
        topology.nics_per_node, topology.network ? gigabytes(topology.network->nic.bandwidth) * 8 : 0,
        topology.pcie_tree->sockets, topology.pcie_tree->switches, gigabytes(topology.pcie_tree->link.bandwidth),
        nvlink && nvlink->kind == NvlinkKind::mesh ? "mesh" : "nvswitch",
        nvlink ? gigabytes(nvlink->link.bandwidth) : 0, topology.links.size());
  };
  const std::map<std::string, std::string> expected = {
      {"topo_xml/aws_p4d.xml", "gpus 8, nics 4 x 100, sockets 2, switches 4, pcie 16, nvswitch 300, listed 0"},
      {"topo_xml/azure_ncv4.xml", "gpus 4, nics 1 x 100, sockets 4, switches 0, pcie 32, nvswitch 0, listed 2"},
      {"topo_xml/azure_ndv5.xml", "gpus 8, nics 8 x 400, sockets 2, switches 8, pcie 63, nvswitch 450, listed 0"},
      {"topo_xml/mi355x_dump.xml", "gpus 8, nics 8 x 400, sockets 2, switches 8, pcie 63, mesh 538, listed 0"},
      {"topo_xml/rccl_8p_940.xml", "gpus 8, nics 8 x 400, sockets 2, switches 8, pcie 63, mesh 448, listed 0"},
      {"nvidia_smi_topo/h100_hgx.txt", "gpus 8, nics 8 x 400, sockets 2, switches 4, pcie 63, nvswitch 450, listed 0"},
      {"nvidia_smi_topo/pcie_two_switch.txt",
       "gpus 8, nics 0 x 0, sockets 1, switches 2, pcie 32, nvswitch 0, listed 0"}};
  for (const auto& [file, figures] : expected) EXPECT_EQ(figures_of(file), figures) << file;
}

}  // namespace
}  // namespace tutti::import
