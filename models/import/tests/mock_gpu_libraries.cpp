// NVML and ROCm SMI for a machine with four GPUs on buses 0x13, 0x14, 0x23 and 0x24. To NVML they are H100s on an
// NVSwitch, or bridged in pairs where MOCK_BRIDGES is set; to ROCm SMI they are a mesh of MI300Xs.
#include <array>
#include <cstdint>
#include <cstdlib>

namespace {

constexpr std::array<unsigned, 4> buses = {0x13, 0x14, 0x23, 0x24};
constexpr int not_supported = 3;

bool bridged() {
  return std::getenv("MOCK_BRIDGES") != nullptr;
}

template <class Value>
int answer(Value* result, Value value) {
  *result = value;
  return 0;
}

/// Fills the words of an nvmlPciInfo_t that follow its 16-byte legacy id.
int describe(unsigned bus, unsigned* info) {
  info[4] = 0;
  info[5] = bus;
  info[6] = 0;
  info[7] = bridged() ? 0x232110de : 0x233010de;
  return 0;
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
// clang-format off
extern "C" {

using Device = const unsigned*;

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, 4U); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) { return answer(device, &buses.at(index)); }
int nvmlDeviceGetPciInfo_v3(Device device, unsigned* info) { return describe(*device, info); }
int nvmlDeviceGetCudaComputeCapability(Device, int* major, int* minor) { return answer(major, 9) + answer(minor, 0); }
int nvmlDeviceGetMaxPcieLinkGeneration(Device, unsigned* generation) { return answer(generation, 5U); }
int nvmlDeviceGetMaxPcieLinkWidth(Device, unsigned* lanes) { return answer(lanes, 16U); }
int nvmlDeviceGetNvLinkState(Device, unsigned link, int* active) {
  return link < 18 ? answer(active, link < 12 || !bridged() ? 1 : 0) : not_supported;
}
int nvmlDeviceGetNvLinkRemoteDeviceType(Device, unsigned, int* type) { return answer(type, bridged() ? 0 : 2); }
int nvmlDeviceGetNvLinkRemotePciInfo_v2(Device device, unsigned, unsigned* info) {
  return bridged() ? describe(buses.at((device - buses.data()) ^ 1), info) : not_supported;
}

int rsmi_init(std::uint64_t) { return 0; }
int rsmi_shut_down() { return 0; }
int rsmi_num_monitor_devices(std::uint32_t* count) { return answer(count, 4U); }
int rsmi_dev_pci_id_get(std::uint32_t index, std::uint64_t* id) { return answer<std::uint64_t>(id, buses.at(index) << 8); }
int rsmi_dev_id_get(std::uint32_t, std::uint16_t* id) { return answer<std::uint16_t>(id, 0x74a1); }
int rsmi_topo_get_link_type(std::uint32_t, std::uint32_t, std::uint64_t* hops, int* type) {
  return answer<std::uint64_t>(hops, 1) + answer(type, 2);
}

}
// clang-format on
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
