#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tutti {

/// The RDMA ports that a rank is to use, in the form of UCX_NET_DEVICES, or nothing where NCCL_IB_HCA admits no active
/// one. Bus ids are like "0000:41:00.0", or empty for a rank without a GPU.
std::optional<std::string> nearest_nic(const std::string& gpu_bus_id,
                                       const std::vector<std::string>& bus_ids_of_local_ranks, int place_among_them,
                                       const std::filesystem::path& sysfs = "/sys");

/// Writes the PCI tree of this machine's GPUs and NICs to NCCL_TOPO_DUMP_FILE, if that is set. One rank is to call it.
void dump_topology_if_asked(const std::filesystem::path& sysfs = "/sys");

}  // namespace tutti
