#pragma once

#include <cstdint>

namespace tutti {

/// Names the NVLink domain that a GPU shares with other hosts, as NVML knows it. It is 0 where there is none, the GPU
/// has not finished joining it, NVML is missing, or NCCL_MNNVL_ENABLE is 0.
std::uint64_t nvml_clique(const char* bus_id, const char* library = "libnvidia-ml.so.1");

}  // namespace tutti
