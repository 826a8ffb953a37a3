#include <gmock/gmock.h>

#include "models/error.hpp"
#include "models/tests/refusal_of.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/topology_file.hpp"

namespace tutti {
namespace {

using testing::HasSubstr;

class TopologyFile : public testing::Test {
 protected:
  Topology load(const std::string& text) { return load_topology(folder_.write("t.yaml", text)); }

  std::string error_of(const std::string& text) {
    return refusal_of([&] { load(text); });
  }

  ScratchFolder folder_;
};

TEST(Presets, EveryQuantityHasAnOrigin) {
  ASSERT_EQ(preset_names().size(), 14U);
  for (const std::string_view name : preset_names()) {
    const Topology topology = load_topology(std::string(name));
    EXPECT_EQ(topology.name, name);
    EXPECT_EQ(topology.projected, name == "vera-rubin-nvl72");
    for (const auto& [path, setting] : topology.settings.values()) {
      if (path.ends_with("bandwidth") || path.ends_with("latency") || path.ends_with("efficiency")) {
        EXPECT_NE(setting.origin, "") << name << ": " << path;
      }
    }
  }
}

TEST_F(TopologyFile, ExtendsAPresetAndKeepsTheRest) {
  const Topology topology = load("extends: hgx-h100\nnodes: 4\nnic:\n  bandwidth: 200 Gb/s\n");
  EXPECT_EQ(topology.name, "t");
  EXPECT_EQ(topology.nodes, 4);
  EXPECT_DOUBLE_EQ(topology.network->nic.bandwidth.gigabytes_per_second(), 25);
  EXPECT_DOUBLE_EQ(topology.nvlink->link.bandwidth.gigabytes_per_second(), 450);
}

TEST_F(TopologyFile, LaterFilesAndOverridesWin) {
  folder_.write("sub/base.yaml", "extends: [hgx-h100, more.yaml]\nnodes: 2\n");
  folder_.write("sub/more.yaml", "nodes: 3\nnode.nics: 2\nnic.bandwidth: 1 GB/s\n");
  const std::vector<std::string> overrides = {"nic.bandwidth = 800Gb/s"};
  const Topology topology = load_topology(folder_.write("t.yaml", "extends: sub/base.yaml\n"), overrides);
  EXPECT_EQ(topology.nodes, 2);
  std::filesystem::create_symlink("sub/base.yaml", folder_.path("link.yaml"));
  EXPECT_EQ(load_topology(folder_.path("link.yaml")).nics_per_node, 2);
  EXPECT_EQ(topology.nics_per_node, 2);
  EXPECT_DOUBLE_EQ(topology.network->nic.bandwidth.gigabytes_per_second(), 100);
}

TEST_F(TopologyFile, ReadsFilesAsEditorsSaveThem) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string("extends: hgx-h100\r\nnodes: 4\r\n")) utf16 += {letter, '\0'};
  for (const std::string& text :
       {std::string("\xef\xbb\xbf"
                    "extends: hgx-h100\r\n\r\nnodes: 4\r\n"),
        utf16, std::string("extends: hgx-h100 # base\rnodes: 4\r"), std::string("Extends:\u00a0hgx-h100\nNODES: 4\n"),
        std::string("# title\n---\nextends: 'hgx-h100'  # base\nnodes: \"4\"\n...\n")}) {
    EXPECT_EQ(load(text).nodes, 4);
  }
}

TEST_F(TopologyFile, LetterCaseChangesNothing) {
  const Topology topology = load(
      "Extends: hgx-h100\nNVLink: None\nNIC: {Latency: {Value: 2 US, Origin: Measured}}\nFaults: {NIC: 0/1 Dead}\n"
      "Links: [GPU0 - GPU1 at 50 GB/s after 1 us]\nNode_Types: [{Extends: hgx-b200, Count: 2}]\n");
  EXPECT_FALSE(topology.nvlink);
  EXPECT_DOUBLE_EQ(topology.network->nic.latency.count(), 2e-6);
  EXPECT_EQ(topology.settings.find("nic.latency")->origin, "measured");
  EXPECT_EQ(topology.faults.at(0).share, 0);
  EXPECT_THAT(topology.links.at(0).ends, testing::ElementsAre("gpu0/0", "gpu0/1"));
  EXPECT_EQ(topology.node_types.at(0).count, 2);
}

TEST_F(TopologyFile, SmallFilesCannotTakeLong) {
  for (const char* endless : {",", "{nodes: 2},", "# a\n,nodes: 2"}) {
    EXPECT_THAT(error_of(endless), HasSubstr("not valid YAML")) << endless;
  }
  EXPECT_THAT(error_of("nodes: " + std::string(33, '[') + std::string(33, ']')), HasSubstr("limit of 32 levels"));
  std::string laughs = "k0: &k0 []\n";
  for (int level = 0; level < 64; ++level) laughs += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", level + 1, level);
  EXPECT_THAT(error_of(laughs), HasSubstr("with its aliases written out, the file is past the limit"));
  folder_.write("long.yaml", "extends: hgx-h100\n#" + std::string(250'000, 'x'));
  folder_.write("type.yaml", "extends: [long.yaml, long.yaml, long.yaml]");
  EXPECT_THAT(error_of("extends: type.yaml\nnode_types: [1 x type.yaml, 1 x type.yaml]"),
              HasSubstr("files together are past the limit of 2 MiB"));
}

TEST_F(TopologyFile, ErrorsNameTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"nic:\n  bandwith: 1 GB/s", "t.yaml:3: unknown key 'nic.bandwith'; did you mean 'bandwidth'?"},
      {"Nodes: 2\nnodes: 3", "t.yaml:3: 'nodes' is set twice"},
      {"gpu.cache: 400 Mb", "t.yaml:2: gpu.cache: '400 Mb' is in bits"},
      {"nic:\n  bandwidth: 400", "t.yaml:3: nic.bandwidth: '400' needs a unit"},
      {"network: none\nnic.bandwidth: 400", "t.yaml:3: nic.bandwidth: '400' needs a unit"},
      {"nic:\n\tlatency: 1 us", "not tabs"},
      {"nodes: 2.5", "t.yaml:2: nodes: '2.5' is not a whole number"},
      {"nodes: 2\nnodes: 3", "t.yaml:3: 'nodes' is set twice"},
      {"node.nics: 2\nnode: {nics: 3}", "t.yaml:3: 'node.nics' is set twice"},
      {"nodes:", "t.yaml:2: 'nodes' has no value"},
      {"nodes: [1, 2]", "t.yaml:2: 'nodes' takes one value"},
      {"network.kind: torus", "t.yaml:2: network.kind: unknown value 'torus'; choose from rail, fat_tree, dragonfly"},
      {"faults.nic:\n- 0/0 dead\n- [0, 1]", "t.yaml:4: an item of 'faults.nic' is one value"},
      {"node_types:\n- {count: 2}", "t.yaml:3: a node type is like"},
      {"nic: 400 Gb/s", "t.yaml:2: 'nic' is a section"},
      {"nic: none", "t.yaml:2: 'nic.bandwidth' is missing"},
      {"nodes: {value: 2, origin: guessed}", "t.yaml:2: unknown origin 'guessed'"},
      {"schema: 2", "t.yaml:2: this version of Tutti reads schema 1, not '2'"},
      {"---\nnodes: 2", "t.yaml:3: a second document"},
      {"nodes: 1\n  gpus: 2", "t.yaml:3: not valid YAML"},
      {"nic: &a {latency: *a}", "t.yaml:2: an alias stands for what holds it"},
      {"#" + std::string(300'000, 'x'), "past the limit of 256 KiB"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of("extends: hgx-h100\n" + text), HasSubstr(message));
  EXPECT_THAT(error_of(""), HasSubstr("t.yaml:1: the file holds no keys"));
  EXPECT_THAT(error_of("Our cluster\nnodes: 2\n"), HasSubstr("begin a title with '#'"));
  EXPECT_THAT(error_of("\nextends: hgx-h10"), HasSubstr("t.yaml:2: 'hgx-h10' is neither a preset nor a file"));
}

TEST_F(TopologyFile, CyclesAreFoundButDiamondsAreFine) {
  folder_.write("other.yaml", "\n\nextends: ./t.yaml\n");
  EXPECT_THAT(error_of("extends: other.yaml"), HasSubstr("other.yaml:3: include cycle: "));
  folder_.write("base.yaml", "extends: hgx-b200\nnodes: 5\n");
  EXPECT_EQ(load("extends: [base.yaml, base.yaml]").nodes, 5);
}

}  // namespace
}  // namespace tutti
