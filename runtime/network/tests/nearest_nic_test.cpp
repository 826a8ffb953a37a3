#include "runtime/network/nearest_nic.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "models/import/nccl_xml.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/text_file.hpp"
#include "runtime/error.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::string id(int bus) {
  return fmt::format("0000:{:02x}:00.0", bus);
}

/// Devices are named by their bus, and a path lists the buses from the root port down to the device.
class FakeSysfs : public testing::Test {
 protected:
  static void write(const fs::path& file, const std::string& text) {
    fs::create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }

  fs::path add(const std::vector<int>& path, int numa_node, const std::string& kind, const std::string& vendor) {
    fs::path folder = root / "devices/pci0000:00";
    for (const int bus : path) folder /= id(bus);
    write(folder / "class", kind);
    write(folder / "vendor", vendor);
    write(folder / "numa_node", std::to_string(numa_node));
    write(folder / "max_link_speed", "32.0 GT/s PCIe");
    write(folder / "max_link_width", "16");
    fs::create_directories(root / "bus/pci/devices");
    fs::create_directory_symlink(folder, root / "bus/pci/devices" / id(path.back()));
    return folder;
  }

  void gpu(const std::vector<int>& path, int numa_node = 0) {
    add(path, numa_node, "0x030200", "0x10de");
    gpus.push_back(id(path.back()));
  }

  void nic(const std::string& name, const std::vector<int>& path, int numa_node = 0, int gigabits = 400,
           const std::string& state = "4: ACTIVE") {
    const fs::path folder = root / "class/infiniband" / name;
    write(folder / "ports/1/state", state);
    write(folder / "ports/1/rate", fmt::format("{} Gb/sec (4X NDR)", gigabits));
    fs::create_directory_symlink(add(path, numa_node, "0x020700", "0x15b3"), folder / "device");
  }

  void two_switches() {
    gpu({1, 2, 3, 0xa0});
    gpu({5, 6, 7, 0xa1});
    nic("a", {5, 6, 8, 0xb0});
    nic("b", {1, 2, 4, 0xb1});
  }

  [[nodiscard]] std::vector<std::string> choices() const {
    std::vector<std::string> nics;
    for (int place = 0; place < std::ssize(gpus); ++place) {
      nics.push_back(nearest_nic(gpus[place], gpus, place, root).value_or("none"));
    }
    return nics;
  }

  ScratchFolder scratch;
  fs::path root = scratch.path("sys");
  std::vector<std::string> gpus;
};

TEST_F(FakeSysfs, PrefersASwitchThenANumaNode) {
  two_switches();
  gpu({9, 0xa2}, 1);
  nic("c", {10, 0xb2}, 1);
  nic("far", {11, 0xb3}, 2);
  EXPECT_THAT(choices(), ElementsAre("b:1", "a:1", "c:1"));
  gpus = {"0000:A1:00.0"};  // As CUDA spells it.
  EXPECT_THAT(choices(), ElementsAre("a:1"));
}

TEST_F(FakeSysfs, SpreadsGpusOverEquallyNearNics) {
  for (int index = 0; index < 4; ++index) gpu({1, 2, 3 + index, 0xa0 + index});
  nic("a", {1, 2, 8, 0xb0});
  nic("b", {1, 2, 9, 0xb1});
  nic("slow", {1, 2, 10, 0xb2}, 0, 25);
  EXPECT_THAT(choices(), ElementsAre("a:1", "b:1", "a:1", "b:1"));
}

TEST_F(FakeSysfs, GivesAGpuAllItsOwnNics) {
  two_switches();
  nic("c", {1, 2, 9, 0xb2});
  nic("d", {1, 2, 10, 0xb3});
  EXPECT_THAT(choices(), ElementsAre("b:1,c:1,d:1", "a:1"));
  gpus = {"", ""};
  EXPECT_THAT(choices(), ElementsAre("a:1,c:1", "b:1,d:1"));
}

TEST_F(FakeSysfs, SkipsPortsThatAreDownOrNotAdmitted) {
  gpu({9, 0xa2});
  EXPECT_THAT(choices(), ElementsAre("none"));
  nic("down", {10, 0xb2}, 0, 400, "1: DOWN");
  EXPECT_THAT(choices(), ElementsAre("none"));
  two_switches();
  const ScopedVariable all_but_a("NCCL_IB_HCA", "^=a:1");
  EXPECT_THAT(choices(), ElementsAre("b:1", "b:1", "b:1"));
}

TEST_F(FakeSysfs, AFileOfHintsPlacesWhatItLists) {
  for (int index = 0; index < 3; ++index) gpu({0xa0 + index}, index / 2);
  nic("a", {0xb0});
  nic("b", {0xb1});
  nic("unlisted", {0xb2}, 1);
  write(root / "hints.xml", R"(<!-- A cloud's --><system version="1"><cpu numaid="0">
    <pci busid="ffff:ff:01.0"><pci busid="0000:A0:00.0"/><pci busid="0000:b1:00.0"/></pci>
    <pci busid="ffff:ff:02.0"><pci busid="0000:a1:00.0"/><pci busid="0000:ee:00.0"><nic><net name="a"/></nic></pci></pci>
    </cpu></system>)");
  const ScopedVariable hints("NCCL_TOPO_FILE", root / "hints.xml");
  EXPECT_THAT(choices(), ElementsAre("b:1", "a:1", "unlisted:1"));
}

TEST_F(FakeSysfs, RefusesAFileThatIsNoTopology) {
  two_switches();
  const ScopedVariable hints("NCCL_TOPO_FILE", root / "bad.xml");
  const auto refusal = testing::ThrowsMessage<RuntimeError>(HasSubstr("NCCL_TOPO_FILE"));
  EXPECT_THAT([&] { return choices(); }, refusal);
  std::string crowded = "<system><cpu>";
  for (int device = 0; device <= 4096; ++device) crowded += fmt::format("<pci busid='{}'/>", device);
  for (const std::string& text : std::vector<std::string>{"<system><cpu>", "<graphs/>", crowded + "</cpu></system>"}) {
    write(root / "bad.xml", text);
    EXPECT_THAT([&] { return choices(); }, refusal);
  }
}

TEST_F(FakeSysfs, TheDumpReadsBack) {
  two_switches();
  add({12, 0xc0}, 0, "0x030000", "0x1a03");  // A server's console.
  const ScopedVariable dump("NCCL_TOPO_DUMP_FILE", root / "dump.xml");
  dump_topology_if_asked(root);

  const import::Node node = import::read_nccl_xml(read_text_file(root / "dump.xml", 1 << 20), "dump.xml");
  ASSERT_EQ(node.gpus.size(), 2);
  ASSERT_EQ(node.nics.size(), 2);
  EXPECT_EQ(node.nics[0].name, "b");
  EXPECT_EQ(node.nics[0].speed.value().bytes_per_second, 50e9);
  EXPECT_TRUE(node.gpus[0].slot.link);
  EXPECT_TRUE(node.gpus[0].slot.shares_switch_with(node.nics[0].slot));
  EXPECT_FALSE(node.gpus[1].slot.shares_switch_with(node.nics[0].slot));

  fs::remove_all(root / "bus");
  EXPECT_THAT(choices(), ElementsAre("a:1", "b:1"));
  const ScopedVariable hints("NCCL_TOPO_FILE", root / "dump.xml");
  EXPECT_THAT(choices(), ElementsAre("b:1", "a:1"));
}

}  // namespace
}  // namespace tutti
