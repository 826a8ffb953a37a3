#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tutti {

struct PciPlace {
  int numa_node = -1;
  std::vector<std::string> switches = {};  ///< The bus ids of those above the device, outermost first.
};

struct RdmaPort {
  std::string device;  ///< As in "mlx5_0"
  int port = 1;
  std::string bus_id;  ///< Empty for a device that is only software.
  double gigabits = 0;
};

/// This machine's devices as sysfs shows them, but placed where NCCL_TOPO_FILE says if it lists them.
class PciTree {
 public:
  /// Throws if NCCL_TOPO_FILE names no topology.
  explicit PciTree(std::filesystem::path sysfs);

  /// The active ones that NCCL_IB_HCA admits, by bus id.
  [[nodiscard]] std::vector<RdmaPort> rdma_ports() const;
  [[nodiscard]] std::vector<std::string> gpu_bus_ids() const;
  [[nodiscard]] PciPlace place_of(const std::string& bus_id) const;
  [[nodiscard]] PciPlace place_of(const RdmaPort& port) const;
  /// The device's sysfs file of that name, or empty.
  [[nodiscard]] std::string attribute(const std::string& bus_id, const std::string& name) const;

 private:
  std::filesystem::path sysfs_;
  std::map<std::string, PciPlace> listed_;  // By bus id, and by the name of a NIC.
};

}  // namespace tutti
