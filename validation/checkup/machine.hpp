#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/units.hpp"
#include "runtime/network/pci_tree.hpp"

// What a machine has, before any judgement. Each `failure` is empty where all went well.
namespace tutti::checkup {

struct GpuInventory {
  struct Device {
    std::string model;
    std::string bus_id;
    Bytes memory = 0;
  };

  std::string versions = {};
  std::string failure = {};
  bool is_broken = false;  ///< There is a driver, and the failure is not that it has no device.
  std::vector<Device> devices = {};
  std::vector<std::pair<int, int>> without_peer_access = {};
};

struct UcxInventory {
  std::string version = {};
  std::string failure = {};
  std::vector<std::string> transports = {};
};

struct InterfaceInventory {
  std::string filter = {};  ///< NCCL_SOCKET_IFNAME
  std::string failure = {};
  std::vector<std::string> running = {};
  std::vector<std::string> admitted = {};  ///< Best first.
  std::string address = {};                ///< Of the best.
};

inline std::string name_of_port(const RdmaPort& port) {
  return port.device + ":" + std::to_string(port.port);
}

struct RdmaInventory {
  std::string filter = {};  ///< NCCL_IB_HCA
  std::string failure = {};
  std::vector<RdmaPort> usable = {};
  std::vector<std::string> unused = {};  ///< Down, or not admitted.
  bool has_device_files = false;
};

struct Machine {
  GpuInventory gpus = {};
  std::string kernel_driver = {};
  std::size_t gpus_on_bus = 0;
  std::string shared_memory_failure = {};
  std::optional<Bytes> free_in_dev_shm = {};
  std::optional<Bytes> lock_limit = {};  ///< None where there is no limit, or the process is exempt.
  InterfaceInventory interfaces = {};
  RdmaInventory rdma = {};
  UcxInventory ucx = {};
};

/// Connects to nothing. It starts the GPU's runtime, which reads its variables only once.
Machine examine_machine(const std::filesystem::path& root = "/");

GpuInventory find_gpus();
UcxInventory find_ucx();

}  // namespace tutti::checkup
