#include "runtime/network/topology_xml.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <pugixml.hpp>

#include <sstream>

#include "models/error.hpp"
#include "models/text_file.hpp"

namespace tutti {
namespace {

using Element = pugi::xml_node;
using Places = std::map<std::string, PciPlace>;

constexpr Bytes largest_file = 2 << 20;
constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t most_devices = 4096;
constexpr std::size_t longest_bus_id = 64;

void add_place(const std::string& name, const PciPlace& place, Places& places) {
  places[name] = place;
  if (places.size() > most_devices) throw InputError("the file is past the limit of {} devices", most_devices);
}

void list_devices(pugi::xml_node parent, PciPlace place, Places& places) {
  if (place.switches.size() > deepest_nesting) throw InputError("<pci> is nested past {} levels", deepest_nesting);
  for (const pugi::xml_node nic : parent.children("nic")) {
    for (const pugi::xml_node net : nic.children("net")) add_place(net.attribute("name").value(), place, places);
  }
  if (parent.name() == std::string_view("pci")) {
    const std::string bus_id = boost::to_lower_copy(std::string(parent.attribute("busid").value()));
    if (bus_id.size() > longest_bus_id) throw InputError("'{:.64}...' is no bus id", bus_id);
    add_place(bus_id, place, places);
    place.switches.push_back(bus_id);
  }
  for (const pugi::xml_node pci : parent.children("pci")) list_devices(pci, place, places);
}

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

}  // namespace

Places read_pci_places(const std::string& file) {
  const std::string text = read_text_file(file, largest_file);
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size()); !parsed) {
    throw InputError("'{}' is not valid XML at byte {}: {}", file, parsed.offset, parsed.description());
  }
  if (!document.child("system")) throw InputError("the outermost element of '{}' is not <system>", file);
  Places places;
  for (const pugi::xml_node cpu : document.child("system").children("cpu")) {
    list_devices(cpu, {.numa_node = cpu.attribute("numaid").as_int(-1)}, places);
  }
  places.erase("");
  return places;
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

}  // namespace tutti
