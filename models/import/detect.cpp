#include "models/import/detect.hpp"

#include <hwloc.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "models/error.hpp"
#include "models/import/gpu_libraries.hpp"

namespace tutti::import {
namespace {

namespace fs = std::filesystem;

using Machine = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

GpuInventory find_gpus(const Probes& probes) {
  std::string reasons;
  try {
    return ask_nvml(probes.nvml);
  } catch (const InputError& error) {
    reasons = fmt::format("NVML: {}", error.what());
  }
  for (const std::string& library : probes.rocm_smi) {
    try {
      return ask_rocm_smi(library);
    } catch (const InputError& error) {
      reasons += fmt::format("; ROCm SMI: {}", error.what());
    }
  }
  throw InputError(
      "found no GPU on this machine ({}). For the host backend add --backend host; to describe another machine, use "
      "'tutti topo import'",
      reasons);
}

Machine load_machine(const std::string& xml) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw InputError("hwloc cannot start");
  Machine machine(topology, hwloc_topology_destroy);
  // These plugins would start GPU runtimes and contact X servers, to learn nothing that is needed here.
  for (const char* plugin : {"gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"}) {
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, plugin);
  }
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);  // A job may be confined to one socket.
  if ((!xml.empty() && hwloc_topology_set_xml(topology, xml.c_str()) != 0) || hwloc_topology_load(topology) != 0) {
    throw InputError("hwloc cannot read this machine's topology");
  }
  return machine;
}

std::optional<Bandwidth> link_of(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& pci) {
  return pci.linkspeed > 0 ? std::optional(Bandwidth{pci.linkspeed * 1e9}) : std::nullopt;
}

Slot slot_of(hwloc_topology_t topology, hwloc_obj_t device) {
  Slot slot{.link = link_of(device->attr->pcidev)};
  // The outermost bridge is a root port, whose link is the uplink of the switch below it.
  for (hwloc_obj_t above = device->parent;
       above->type == HWLOC_OBJ_BRIDGE && above->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI;
       above = above->parent) {
    slot.bridges.insert(slot.bridges.begin(), static_cast<int>(above->logical_index));
    slot.uplink = link_of(above->attr->bridge.upstream.pci);
  }
  hwloc_obj_t nearest_cpus = hwloc_get_non_io_ancestor_obj(topology, device);
  if (hwloc_obj_t socket =
          hwloc_get_next_obj_covering_cpuset_by_type(topology, nearest_cpus->cpuset, HWLOC_OBJ_PACKAGE, nullptr)) {
    slot.socket = static_cast<int>(socket->logical_index);
  }
  return slot;
}

/// The number that a sysfs file begins with, or zero.
double leading_number(const fs::path& file) {
  double number = 0;
  std::ifstream(file) >> number;
  return std::max(number, 0.0);
}

/// Of all ports that are up.
Bandwidth speed_of(hwloc_obj_t interface, const fs::path& sysfs) {
  if (interface->attr->osdev.type == HWLOC_OBJ_OSDEV_NETWORK) {
    return {leading_number(sysfs / "class/net" / interface->name / "speed") * 1e6 / 8};
  }
  constexpr double active = 4;  // "4: ACTIVE"
  double gigabits = 0;
  std::error_code missing;
  for (const auto& port : fs::directory_iterator(sysfs / "class/infiniband" / interface->name / "ports", missing)) {
    if (leading_number(port.path() / "state") == active) gigabits += leading_number(port.path() / "rate");
  }
  return {gigabits * 1e9 / 8};
}

std::vector<Nic> find_nics(hwloc_topology_t topology, hwloc_obj_osdev_type_t type, const fs::path& sysfs) {
  std::vector<Nic> nics;
  for (hwloc_obj_t interface = nullptr; (interface = hwloc_get_next_osdev(topology, interface)) != nullptr;) {
    hwloc_obj_t card = interface->parent;
    if (interface->attr->osdev.type != type || card->type != HWLOC_OBJ_PCI_DEVICE) continue;
    if (const Bandwidth speed = speed_of(interface, sysfs); speed.bytes_per_second > 0) {
      nics.push_back({slot_of(topology, card), interface->name,
                      format_pci_id(card->attr->pcidev.vendor_id, card->attr->pcidev.device_id), speed});
    }
  }
  return nics;
}

}  // namespace

Node detect_node(const Probes& probes) {
  auto [node, addresses] = find_gpus(probes);
  const Machine machine = load_machine(probes.hwloc_xml);
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const auto [domain, bus, device] = addresses[index];
    hwloc_obj_t card = hwloc_get_pcidev_by_busid(machine.get(), domain, bus, device, 0);
    if (card == nullptr) {
      node.assume("hwloc does not see a GPU's place in the PCIe tree; it is put on the first socket's root complex.");
      continue;
    }
    Slot& slot = node.gpus[index].slot;
    const std::optional<Bandwidth> fastest_link = slot.link;  // hwloc has only the present one.
    slot = slot_of(machine.get(), card);
    if (fastest_link) slot.link = fastest_link;
  }
  // Like NCCL, use plain Ethernet only where there is no RDMA.
  node.nics = find_nics(machine.get(), HWLOC_OBJ_OSDEV_OPENFABRICS, probes.sysfs);
  if (node.nics.empty()) node.nics = find_nics(machine.get(), HWLOC_OBJ_OSDEV_NETWORK, probes.sysfs);
  expect_within_limits(node.gpus.size(), node.nics.size());
  return node;
}

Draft detect_host(const Probes& probes) {
  const Machine machine = load_machine(probes.hwloc_xml);
  hwloc_obj_t socket = hwloc_get_obj_by_type(machine.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* model = socket == nullptr ? nullptr : hwloc_obj_get_info_by_name(socket, "CPUModel");
  const int threads = hwloc_get_nbobjs_by_type(machine.get(), HWLOC_OBJ_PU);
  return {"parts/host",
          fmt::format("{} threads of {}, from tutti topo detect", threads, model == nullptr ? "a CPU" : model),
          {},
          {"Every cost is a guess until it is calibrated.",
           fmt::format("Each rank has a processor to itself, so a job has at most {}.", threads)}};
}

}  // namespace tutti::import
