#include "runtime/network/pci_tree.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "models/text_file.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/name_filter.hpp"
#include "runtime/network/nearest_nic.hpp"
#include "runtime/network/topology_xml.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  return line;
}

template <class Number>
Number leading_number(const std::string& text, Number otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

/// The PCI functions that a link in sysfs leads through, from the root port down.
std::vector<std::string> bus_ids_along(const fs::path& link) {
  std::vector<std::string> ids;
  std::error_code missing;
  for (const std::string part : fs::canonical(link, missing)) {
    if (std::ranges::count(part, ':') == 2 && part.size() > 2 && part.end()[-2] == '.') ids.push_back(part);
  }
  return ids;
}

}  // namespace

PciTree::PciTree(fs::path sysfs) : sysfs_(std::move(sysfs)) {
  try {
    if (const auto file = environment_text("NCCL_TOPO_FILE")) listed_ = read_pci_places(std::string(*file));
  } catch (const InputError& error) {
    throw RuntimeError(ncclInvalidUsage, "NCCL_TOPO_FILE: {}", error.what());
  }
}

std::vector<RdmaPort> PciTree::rdma_ports() const {
  const NameFilter filter(environment_text("NCCL_IB_HCA").value_or(""));
  std::vector<RdmaPort> ports;
  for (const std::string& device : names_in(sysfs_ / "class/infiniband")) {
    const fs::path folder = sysfs_ / "class/infiniband" / device;
    const std::vector<std::string> path = bus_ids_along(folder / "device");
    for (const std::string& name : names_in(folder / "ports")) {
      const int port = leading_number(name, 0);
      if (!first_line(folder / "ports" / name / "state").ends_with(" ACTIVE") || !filter.admits(device, port)) continue;
      const double gigabits = leading_number(first_line(folder / "ports" / name / "rate"), 0.0);
      ports.push_back({device, port, path.empty() ? "" : path.back(), gigabits});
    }
  }
  std::ranges::stable_sort(ports, {}, &RdmaPort::bus_id);
  return ports;
}

std::vector<std::string> PciTree::gpu_bus_ids() const {
  std::vector<std::string> ids = names_in(sysfs_ / "bus/pci/devices");
  std::erase_if(ids, [&](const std::string& id) {
    const std::string kind = attribute(id, "class");
    const std::string vendor = attribute(id, "vendor");
    const bool is_display_or_accelerator = kind.starts_with("0x03") || kind.starts_with("0x12");
    const bool is_nvidia_or_amd = vendor == "0x10de" || vendor == "0x1002";
    return !is_display_or_accelerator || !is_nvidia_or_amd;
  });
  return ids;
}

PciPlace PciTree::place_of(const std::string& bus_id) const {
  if (bus_id.empty()) return {};
  const std::string id = boost::to_lower_copy(bus_id);
  if (const auto listed = listed_.find(id); listed != listed_.end()) return listed->second;
  PciPlace place{.numa_node = leading_number(attribute(id, "numa_node"), -1)};
  // After the root port come two ports for each switch. As in NCCL's files, the upper one stands for it.
  const std::vector<std::string> path = bus_ids_along(sysfs_ / "bus/pci/devices" / id);
  for (std::size_t upper = 1; upper + 1 < path.size(); upper += 2) place.switches.push_back(path[upper]);
  return place;
}

PciPlace PciTree::place_of(const RdmaPort& port) const {
  // A bus id outranks a name, which differs more between machines that share a file.
  const auto named = listed_.find(port.device);
  return named == listed_.end() || listed_.contains(port.bus_id) ? place_of(port.bus_id) : named->second;
}

std::string PciTree::attribute(const std::string& bus_id, const std::string& name) const {
  return first_line(sysfs_ / "bus/pci/devices" / bus_id / name);
}

void dump_topology_if_asked(const std::filesystem::path& sysfs) {
  const auto file = environment_text("NCCL_TOPO_DUMP_FILE");
  if (!file) return;
  try {
    replace_file(std::string(*file), nccl_xml_of(PciTree(sysfs)));
  } catch (const InputError& error) {
    warn_once(fmt::format("NCCL_TOPO_DUMP_FILE: {}", error.what()));
  }
}

}  // namespace tutti
