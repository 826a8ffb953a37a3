#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "models/import/files.hpp"
#include "models/import/tests/fixtures.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/text_file.hpp"

namespace tutti::import {
namespace {

using boost::replace_all_copy;
using boost::replace_first_copy;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

const std::string dump = R"(<system version="1">
<cpu numaid="0">
  <pci busid="0000:01:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
    <pci busid="0000:0A:00.0" class="0x030200" vendor="0x10de" device="0x2330" link_speed="32 GT/s" link_width="16">
      <gpu dev="1" sm="90">
        <nvlink target="0000:05:00.0" count="5" tclass="0x068000"/>
        <nvlink target="0000:06:00.0" count="4" tclass="0x068000"/>
      </gpu>
    </pci>
    <pci busid="0000:0b:00.0" class="0x020700"><nic>
      <net name="mlx5_0" speed="200000" port="1" guid="0x1"/>
      <net name="mlx5_0" speed="200000" port="1" guid="0x1" coll="1"/>
      <net name="mlx5_1" speed="200000" port="2" guid="0x1"/>
    </nic></pci>
  </pci>
</cpu>
<cpu numaid="1">
  <pci busid="0000:81:00.0" class="0x030200" link_speed="" link_width="0">
    <gpu dev="0" sm="90"><nvlink target="0000:0a:00.0" count="6" tclass="0x030200"/></gpu>
  </pci>
</cpu>
</system>
)";

class Readers : public testing::Test {
 protected:
  Node read(const std::string& text) { return read_node_file(folder_.write("node", text)); }
  void expect_refusal(const std::string& text, const std::string& message) {
    EXPECT_THAT(refusal_of([&] { read(text); }), HasSubstr(message));
  }

  ScratchFolder folder_;
};

TEST_F(Readers, XmlGivesSlotsLinksAndPortsInDeviceOrder) {
  for (const std::string& text : {dump, "\ufeff" + replace_all_copy(dump, "\n", "\r\n"), "$ cat topo.xml\n" + dump}) {
    const Node node = read(text);
    ASSERT_EQ(node.gpus.size(), 2U);
    ASSERT_EQ(node.nics.size(), 1U);
    EXPECT_EQ(node.gpus[0].slot.socket, 1);
    EXPECT_FALSE(node.gpus[0].slot.link);
    EXPECT_THAT(node.gpus[0].peer_links, ElementsAre(Pair(1, 6)));
    EXPECT_EQ(node.gpus[1].pci_id, "10de:2330");
    EXPECT_EQ(node.gpus[1].architecture, "sm90");
    EXPECT_EQ(node.gpus[1].switch_links, 9);
    EXPECT_NEAR(gigabytes(node.gpus[1].slot.link), 63.0, 0.05);
    EXPECT_NEAR(gigabytes(node.gpus[1].slot.uplink), 31.5, 0.05);
    EXPECT_TRUE(node.gpus[1].slot.shares_switch_with(node.nics[0].slot));
    EXPECT_EQ(gigabytes(node.nics[0].speed), 50);
  }
}

TEST_F(Readers, XmlOfSeveralHostsGivesTheFirst) {
  const Node node = read(replace_first_copy(dump, "numaid=\"1\"", "host_hash=\"0x2\""));
  EXPECT_EQ(node.gpus.size(), 1U);
  EXPECT_THAT(node.assumptions, mentions("several hosts"));
}

TEST_F(Readers, XmlErrorsNameTheLineAndTheCause) {
  expect_refusal(dump.substr(0, 330), "node:6: not valid XML");
  expect_refusal(replace_first_copy(dump, "count=\"5\"", "count=\"many\""), "node:6: count: 'many'");
  expect_refusal(replace_first_copy(dump, "32 GT/s", "32,0 GT/s"), "node:4: link_speed: '32,0 GT/s'");
  expect_refusal(replace_first_copy(dump, "0000:81", "0000:0a"), "two GPUs have the busid");
  expect_refusal(dump + dump, "node:23: a second <system>");
  expect_refusal("<system><cpu/></system>", "no GPU");
}

TEST_F(Readers, LimitsAreStated) {
  const auto system_of = [](const std::string& opening, const std::string& closing, int times) {
    std::string text = "<system><cpu>";
    for (int i = 0; i < times; ++i) text += opening;
    for (int i = 0; i < times; ++i) text += closing;
    return text + "</cpu></system>";
  };
  expect_refusal(system_of("<pci>", "</pci>", 100'000), "nested past the limit of 16");
  expect_refusal(system_of("<pci class='0x030200'/>", "", 129), "limit of 128 GPUs");
  expect_refusal(system_of("<nic/>", "", 257), "limit of 256 NICs");
  expect_refusal(std::string(3 << 20, ' '), "limit of 2 MiB");
}

TEST_F(Readers, MatrixIsReadHoweverItWasSaved) {
  const std::string underlined = replace_first_copy(switched_matrix, "GPU0", "\x1b[4mGPU0");
  for (const std::string& text :
       {switched_matrix, "\ufeff" + switched_matrix, replace_all_copy(switched_matrix, "\n", "\r\n"),
        replace_all_copy(switched_matrix, "\t", "   "), replace_all_copy(switched_matrix, "\t", "\u00a0"), underlined,
        replace_all_copy(underlined, "\x1b", ""), boost::to_lower_copy(underlined),
        "GPU0 is slow\n[me@box ~]$ nvidia-smi topo -m\n" + underlined}) {
    const Node node = read(text);
    ASSERT_EQ(node.gpus.size(), 4U);
    ASSERT_EQ(node.nics.size(), 3U);
    EXPECT_EQ(node.gpus[3].switch_links, 12);
    EXPECT_EQ(node.gpus[0].slot.socket, node.gpus[1].slot.socket);
    EXPECT_NE(node.gpus[1].slot.socket, node.gpus[2].slot.socket);
    EXPECT_TRUE(node.gpus[1].slot.shares_switch_with(node.nics[2].slot));
    EXPECT_FALSE(node.gpus[1].slot.shares_switch_with(node.nics[0].slot));
    EXPECT_EQ(node.nics[0].name, "storage0");
  }
}

TEST_F(Readers, MatrixWhoseRowsFitOneGpuIsAMesh) {
  const Node node = read(replace_all_copy(switched_matrix, "NV12", "NV4"));
  EXPECT_EQ(node.gpus[1].switch_links, 0);
  EXPECT_THAT(node.gpus[1].peer_links, ElementsAre(Pair(0, 4), Pair(2, 4), Pair(3, 4)));
}

TEST_F(Readers, MatrixErrorsNameTheLineAndTheCause) {
  expect_refusal(switched_matrix.substr(0, switched_matrix.find("\nGPU2")),
                 "node:3: the file ends before the row of GPU2");
  expect_refusal(switched_matrix.substr(switched_matrix.find('\n')), "node:2: the line above this row should name");
  expect_refusal(replace_first_copy(switched_matrix, "NODE\t", "NODE\n"), "node:2: the row of GPU0 has 5 of 7 cells");
  expect_refusal(replace_first_copy(switched_matrix, "NV12", "OK"), "node:2: 'OK' is none of");
  expect_refusal(replace_first_copy(switched_matrix, "NV12", "PIX"), "node:3: the rows of GPU0 and GPU1 disagree");
  expect_refusal(replace_first_copy(switched_matrix, "\tNIC2", ""), "node:2: the row of GPU0 has more cells");
  expect_refusal(switched_matrix + switched_matrix, "node:11: a second matrix");
  expect_refusal(std::string("\xff\xfeG\0P\0", 6), "UTF-16");
  expect_refusal("extends: hgx-h100\n", "found neither");
  expect_refusal("", "is empty");
}

TEST_F(Readers, ReplacingAFileKeepsItsLinkAndModeAndLeavesNoDraft) {
  namespace fs = std::filesystem;
  const std::string target = folder_.write("real.yaml", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(target, folder_.path("link.yaml"));
  replace_file(folder_.path("link.yaml"), "newer");
  EXPECT_EQ(fs::file_size(target), 5U);
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path("")), {}), 2);
  EXPECT_THAT(refusal_of([&] { replace_file(folder_.path("no/such.yaml"), ""); }), HasSubstr("No such file"));
}

}  // namespace
}  // namespace tutti::import
