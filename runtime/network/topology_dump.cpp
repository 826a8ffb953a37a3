#include <pugixml.hpp>

#include <sstream>

#include "models/text_file.hpp"
#include "runtime/environment.hpp"
#include "runtime/log.hpp"
#include "runtime/network/nearest_nic.hpp"
#include "runtime/network/pci_tree.hpp"

namespace tutti {
namespace {

using Element = pugi::xml_node;

Element child_with(Element parent, const char* tag, const char* key, const std::string& value) {
  Element child = parent.find_child_by_attribute(tag, key, value.c_str());
  if (child.empty()) (child = parent.append_child(tag)).append_attribute(key) = value.c_str();
  return child;
}

Element pci_under(Element parent, const PciTree& tree, const std::string& bus_id) {
  Element pci = child_with(parent, "pci", "busid", bus_id);
  const auto copy = [&](const char* name, const std::string& file) {
    const std::string value = tree.attribute(bus_id, file);
    if (!value.empty() && !pci.attribute(name)) pci.append_attribute(name) = value.c_str();
  };
  for (const char* name : {"class", "vendor", "device", "subsystem_vendor", "subsystem_device"}) copy(name, name);
  copy("link_speed", "max_link_speed");  // An idle GPU lowers the current one.
  copy("link_width", "max_link_width");
  return pci;
}

Element add_device(Element system, const PciTree& tree, const PciPlace& place, const std::string& bus_id) {
  Element parent = child_with(system, "cpu", "numaid", std::to_string(place.numa_node));
  for (const std::string& bridge : place.switches) parent = pci_under(parent, tree, bridge);
  return bus_id.empty() ? parent : pci_under(parent, tree, bus_id);
}

std::string nccl_xml_of(const PciTree& tree) {
  pugi::xml_document document;
  const Element system = child_with(document, "system", "version", "1");
  for (const std::string& gpu : tree.gpu_bus_ids()) add_device(system, tree, tree.place_of(gpu), gpu);
  int index = 0;
  for (const RdmaPort& port : tree.rdma_ports()) {
    Element pci = add_device(system, tree, tree.place_of(port), port.bus_id);
    Element net = (pci.child("nic") ? pci.child("nic") : pci.append_child("nic")).append_child("net");
    net.append_attribute("name") = port.device.c_str();
    net.append_attribute("dev") = index++;
    net.append_attribute("speed") = static_cast<int>(port.gigabits * 1000);
    net.append_attribute("port") = port.port;
  }
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

}  // namespace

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
