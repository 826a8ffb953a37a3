#include "models/import/nccl_xml.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <pugixml.hpp>

#include <algorithm>
#include <charconv>
#include <set>

#include "models/error.hpp"

namespace tutti::import {
namespace {

using Element = pugi::xml_node;

constexpr std::size_t max_bridge_depth = 16;
constexpr int max_links = 256;
constexpr unsigned nvswitch_class = 0x068000;

bool is_gpu_class(unsigned pci_class) {
  return pci_class >> 16 == 0x03 || pci_class >> 16 == 0x12;  // Display controllers and accelerators.
}

bool is_nic_class(unsigned pci_class) {
  return pci_class >> 16 == 0x02;
}

std::string text_of(Element element, const char* attribute) {
  return boost::to_lower_copy(boost::trim_copy(std::string(element.attribute(attribute).value())));
}

std::string pci_id_of(Element pci) {
  return format_pci_id(pci.attribute("vendor").as_uint(), pci.attribute("device").as_uint());
}

class XmlReader {
 public:
  XmlReader(const std::string& text, const std::string& file) : text_(text), file_(file) {}

  Node read() {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer(text_.data(), text_.size()); !parsed) {
      throw InputError("{}: not valid XML: {}", location(parsed.offset), parsed.description());
    }
    const Element system = document.child("system");
    if (!system) throw InputError("{}: the outermost element is not <system>", file_);
    if (const Element second = system.next_sibling("system")) fail(second, "a second <system> begins here");

    const std::string host = text_of(system.child("cpu"), "host_hash");
    int sockets = 0;
    for (const Element cpu : system.children("cpu")) {
      if (text_of(cpu, "host_hash") == host) {
        read_children(cpu, {.socket = sockets++});
      } else {
        node_.assume("The file describes several hosts; all are taken to be like the first.");
      }
    }
    if (found_.empty()) fail(system, "no GPU is listed under a <cpu>");
    if (sockets > 2) node_.assume(fmt::format("Each of the {} NUMA nodes counts as a socket.", sockets));
    read_gpus();
    return std::move(node_);
  }

 private:
  struct FoundGpu {
    Element pci;
    Element gpu;  // Empty in a file of hints.
    Slot slot;
  };

  [[nodiscard]] std::string location(std::ptrdiff_t offset) const {
    const auto end = text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_));
    return fmt::format("{}:{}", file_, std::count(text_.begin(), end, '\n') + 1);
  }

  [[noreturn]] void fail(Element element, const std::string& cause) const {
    throw InputError("{}: {}", location(element.offset_debug()), cause);
  }

  /// Zero where the attribute is missing or empty, or holds the -1 that NCCL writes for "unknown".
  [[nodiscard]] int number(Element element, const char* attribute, int most) const {
    const std::string text = text_of(element, attribute);
    try {
      return text.empty() || text == "-1" ? 0 : parse_count(text, 0, most);
    } catch (const InputError& error) {
      fail(element, fmt::format("{}: {}", attribute, error.what()));
    }
  }

  [[nodiscard]] std::optional<Bandwidth> link_of(Element pci) const {
    const std::string speed = text_of(pci, "link_speed");
    const int lanes = number(pci, "link_width", 255);
    if (speed.empty() || speed.starts_with("unknown") || lanes == 0 || lanes == 255) return std::nullopt;
    double rate = 0;
    const char* unit = std::from_chars(speed.data(), speed.data() + speed.size(), rate).ptr;
    if (!(rate >= 1 && rate <= 1024) || !boost::trim_left_copy(std::string(unit)).starts_with("gt/s")) {
      fail(pci,
           fmt::format("link_speed: '{}' is not a rate like '32.0 GT/s PCIe'", pci.attribute("link_speed").value()));
    }
    return pcie_bandwidth(rate, lanes);
  }

  void read_children(Element parent, const Slot& slot) {
    for (const Element nic : parent.children("nic")) read_nic(parent, nic, slot);
    for (const Element pci : parent.children("pci")) read_pci(pci, slot);
  }

  void read_pci(Element pci, Slot slot) {
    if (pci.child("pci")) {
      if (slot.bridges.size() == max_bridge_depth) {
        fail(pci, fmt::format("PCIe bridges are nested past the limit of {}", max_bridge_depth));
      }
      std::optional<Bandwidth>& limit = slot.bridges.empty() ? slot.uplink : slot.link;
      limit = slower(limit, link_of(pci));
      slot.bridges.push_back(bridges_++);
      return read_children(pci, slot);
    }
    slot.link = slower(slot.link, link_of(pci));
    const unsigned pci_class = pci.attribute("class").as_uint();
    for (const Element gpu : pci.children("gpu")) found_.push_back({pci, gpu, slot});
    if (!pci.child("gpu") && is_gpu_class(pci_class)) found_.push_back({pci, {}, slot});
    if (!pci.child("nic") && is_nic_class(pci_class)) read_nic(pci, {}, slot);
    read_children(pci, slot);
    expect_room(pci);
  }

  /// The ports of one card share its PCIe link, so they count as one NIC.
  void read_nic(Element parent, Element element, const Slot& slot) {
    Nic nic{.slot = slot, .name = text_of(parent, "busid"), .pci_id = pci_id_of(parent)};
    std::set<std::string> ports;  // A port is listed once for each plugin that can drive it.
    double megabits = 0;
    for (const Element net : element.children("net")) {
      if (ports.empty()) nic.name = net.attribute("name").value();
      const std::string port = text_of(net, net.attribute("guid") ? "guid" : "name") + "/" + text_of(net, "port");
      if (ports.insert(port).second) megabits += number(net, "speed", 100'000'000);
      if (text_of(net, "gdr") == "0") {
        node_.assume("A NIC lacks GPUDirect RDMA (gdr=\"0\"); the copy through host memory is taken to cost nothing.");
      }
    }
    if (megabits > 0) nic.speed = Bandwidth{megabits * 1e6 / 8};
    node_.nics.push_back(std::move(nic));
    expect_room(parent);
  }

  void expect_room(Element element) const {
    try {
      expect_within_limits(found_.size(), node_.nics.size());
    } catch (const InputError& error) {
      fail(element, error.what());
    }
  }

  void read_gpus() {
    // Ranks follow the device numbers, which need not follow the file.
    if (std::ranges::all_of(found_, [](const FoundGpu& found) { return !found.gpu.attribute("dev").empty(); })) {
      std::ranges::stable_sort(found_, {}, [&](const FoundGpu& found) { return number(found.gpu, "dev", 1 << 20); });
    }
    std::map<std::string, int> index_of_bus;
    for (int index = 0; index < std::ssize(found_); ++index) {
      const std::string bus = text_of(found_[index].pci, "busid");
      if (!bus.empty() && !index_of_bus.emplace(bus, index).second) {
        fail(found_[index].pci, fmt::format("two GPUs have the busid '{}'", bus));
      }
    }
    for (const auto& [pci, element, slot] : found_) {
      Gpu gpu{.slot = slot, .pci_id = pci_id_of(pci), .architecture = architecture_of(element)};
      gpu.links_known = !element.empty();
      for (const char* kind : {"nvlink", "xgmi"}) {
        for (const Element link : element.children(kind)) read_link(link, index_of_bus, gpu);
      }
      gpu.c2c = !element.child("c2c").empty();
      node_.gpus.push_back(std::move(gpu));
    }
  }

  static std::string architecture_of(Element gpu) {
    const std::string gcn = text_of(gpu, "gcn");  // In RCCL's files, `sm` counts compute units.
    if (!gcn.empty()) return (gcn.starts_with("gfx") ? "" : "gfx") + gcn.substr(0, gcn.find(':'));
    return gpu.attribute("sm") ? "sm" + text_of(gpu, "sm") : "";
  }

  void read_link(Element link, const std::map<std::string, int>& index_of_bus, Gpu& gpu) {
    const int count = number(link, "count", max_links);
    if (count == 0) fail(link, fmt::format("<{}> needs a count of at least 1", link.name()));
    const auto peer = index_of_bus.find(text_of(link, "target"));
    if (link.attribute("tclass").as_uint() == nvswitch_class) {
      gpu.switch_links += count;
    } else if (peer == index_of_bus.end()) {
      node_.assume("Links to devices other than the file's GPUs and NVSwitches are left out.");
    } else if (peer->second == std::ssize(node_.gpus)) {
      gpu.untraced_links += count;  // A virtual machine may hide the far end, and the GPU then names itself.
    } else {
      gpu.peer_links[peer->second] += count;
    }
    if (gpu.links() > max_links) fail(link, fmt::format("the GPU is past the limit of {} links", max_links));
  }

  const std::string& text_;
  const std::string& file_;
  Node node_;
  std::vector<FoundGpu> found_;
  int bridges_ = 0;
};

}  // namespace

Node read_nccl_xml(const std::string& text, const std::string& file) {
  return XmlReader(text, file).read();
}

}  // namespace tutti::import
