#include "models/import/gpu_libraries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "models/error.hpp"

namespace tutti::import {
namespace {

/// A started C library whose functions return zero on success. The arguments of a call must have the exact types of
/// the function's parameters, since they stand in for its declaration.
class Library {
 public:
  template <class... Args>
  Library(const std::string& file, const char* stop, const char* start, Args... args)
      : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose), stop_(stop) {
    if (!handle_) throw InputError("{}", dlerror());
    require(start, args...);
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { status_of(stop_); }

  /// False also where this version of the library lacks the function.
  template <class... Args>
  [[nodiscard]] bool succeeds(const char* function, Args... args) const {
    return status_of(function, args...) == 0;
  }

  template <class... Args>
  void require(const char* function, Args... args) const {
    const std::optional<int> status = status_of(function, args...);
    if (!status) throw InputError("the library has no {}", function);
    if (*status != 0) throw InputError("{} failed with status {}", function, *status);
  }

 private:
  template <class... Args>
  std::optional<int> status_of(const char* function, Args... args) const {  // NOLINT(modernize-use-nodiscard)
    const auto call = reinterpret_cast<int (*)(Args...)>(dlsym(handle_.get(), function));
    return call == nullptr ? std::nullopt : std::optional(call(args...));
  }

  std::unique_ptr<void, int (*)(void*)> handle_;
  const char* stop_;
};

unsigned count_gpus(const Library& library, const char* function) {
  unsigned count = 0;
  library.require(function, &count);
  if (count == 0) throw InputError("it lists no GPU");
  expect_within_limits(count, 0);
  return count;
}

using NvmlDevice = struct NvmlDeviceHandle*;

/// nvmlPciInfo_t.
struct NvmlPciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_and_vendor;
  unsigned subsystem;
  std::array<char, 32> bus_id;

  [[nodiscard]] BusAddress address() const { return {domain, bus, device}; }
};

/// The most that the GPU and its slot allow, since an idle GPU slows its link down.
std::optional<Bandwidth> nvml_pcie_link(const Library& nvml, NvmlDevice device) {
  constexpr std::array gigatransfers = {2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  unsigned generation = 0;
  unsigned lanes = 0;
  if (!nvml.succeeds("nvmlDeviceGetMaxPcieLinkGeneration", device, &generation) ||
      !nvml.succeeds("nvmlDeviceGetMaxPcieLinkWidth", device, &lanes) || generation == 0 ||
      generation > gigatransfers.size() || lanes == 0) {
    return std::nullopt;
  }
  return pcie_bandwidth(gigatransfers.at(generation - 1), static_cast<int>(lanes));
}

void trace_nvlinks(const Library& nvml, NvmlDevice device, int index, GpuInventory& inventory) {
  constexpr unsigned most_links = 36;
  constexpr int far_end_is_switch = 2;  // NVML_NVLINK_DEVICE_TYPE_SWITCH
  Gpu& gpu = inventory.node.gpus[index];
  for (unsigned link = 0; link < most_links; ++link) {
    int active = 0;
    if (!nvml.succeeds("nvmlDeviceGetNvLinkState", device, link, &active) || active == 0) continue;
    int far_end = 0;
    NvmlPciInfo pci{};
    if (nvml.succeeds("nvmlDeviceGetNvLinkRemoteDeviceType", device, link, &far_end) && far_end == far_end_is_switch) {
      ++gpu.switch_links;
    } else if (!nvml.succeeds("nvmlDeviceGetNvLinkRemotePciInfo_v2", device, link, &pci) ||
               pci.address() == inventory.addresses[index]) {
      ++gpu.untraced_links;
    } else if (const auto peer = std::ranges::find(inventory.addresses, pci.address());
               peer != inventory.addresses.end()) {
      ++gpu.peer_links[static_cast<int>(peer - inventory.addresses.begin())];
    } else {
      inventory.node.assume("NVLinks to devices that this process cannot see are left out.");
    }
  }
}

}  // namespace

GpuInventory ask_nvml(const std::string& library) {
  const Library nvml(library, "nvmlShutdown", "nvmlInit_v2");
  std::vector<NvmlDevice> devices(count_gpus(nvml, "nvmlDeviceGetCount_v2"));
  GpuInventory inventory;
  for (unsigned index = 0; index < devices.size(); ++index) {
    nvml.require("nvmlDeviceGetHandleByIndex_v2", index, &devices[index]);
    Gpu gpu{.slot = {.link = nvml_pcie_link(nvml, devices[index])}};
    NvmlPciInfo pci{};
    if (nvml.succeeds("nvmlDeviceGetPciInfo_v3", devices[index], &pci)) {  // Some sandboxes refuse.
      gpu.pci_id = format_pci_id(pci.device_and_vendor & 0xffff, pci.device_and_vendor >> 16);
    }
    int major = 0;
    int minor = 0;
    if (nvml.succeeds("nvmlDeviceGetCudaComputeCapability", devices[index], &major, &minor)) {
      gpu.architecture = fmt::format("sm{}{}", major, minor);
    }
    inventory.node.gpus.push_back(std::move(gpu));
    inventory.addresses.push_back(pci.address());
  }
  for (int index = 0; index < std::ssize(devices); ++index) trace_nvlinks(nvml, devices[index], index, inventory);
  return inventory;
}

GpuInventory ask_rocm_smi(const std::string& library) {
  constexpr unsigned amd = 0x1002;
  constexpr int xgmi = 2;  // RSMI_IOLINK_TYPE_XGMI
  const Library smi(library, "rsmi_shut_down", "rsmi_init", std::uint64_t{0});
  const std::uint32_t count = count_gpus(smi, "rsmi_num_monitor_devices");
  GpuInventory inventory;
  for (std::uint32_t index = 0; index < count; ++index) {
    std::uint64_t location = 0;
    std::uint16_t device_id = 0;
    smi.require("rsmi_dev_pci_id_get", index, &location);
    smi.require("rsmi_dev_id_get", index, &device_id);
    const BusAddress address{static_cast<unsigned>(location >> 32), static_cast<unsigned>(location >> 8 & 0xff),
                             static_cast<unsigned>(location >> 3 & 0x1f)};
    if (std::ranges::find(inventory.addresses, address) != inventory.addresses.end()) {
      inventory.node.assume("The GPUs are partitioned; each partition is taken for a whole GPU.");
    }
    Gpu gpu{.pci_id = format_pci_id(amd, device_id)};
    for (std::uint32_t peer = 0; peer < count; ++peer) {
      std::uint64_t hops = 0;
      int type = 0;
      if (peer != index && smi.succeeds("rsmi_topo_get_link_type", index, peer, &hops, &type) && type == xgmi &&
          hops == 1) {
        gpu.peer_links[static_cast<int>(peer)] = 1;
        inventory.node.assume("GPUs that are one xGMI hop apart are taken to be joined by one link.");
      }
    }
    inventory.node.gpus.push_back(std::move(gpu));
    inventory.addresses.push_back(address);
  }
  return inventory;
}

}  // namespace tutti::import
