#include <cstdio>

// An NVML whose bus ids spell out the answer: "cluster clique state status".
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() {
  return 0;
}

int nvmlShutdown() {
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  *device = const_cast<char*>(bus_id);
  return 0;
}

int nvmlDeviceGetGpuFabricInfoV(void* device, void* info) {
  auto* words = static_cast<unsigned*>(info);
  if (words[0] != 0x02000024) return 25;  // Version 2, of 36 bytes.
  return std::sscanf(static_cast<char*>(device), "%u %u %u %u", &words[4], &words[6], &words[7], &words[5]) == 4 ? 0
                                                                                                                 : 3;
}
}
// NOLINTEND(readability-identifier-naming)
