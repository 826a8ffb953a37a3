#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/units.hpp"

namespace tutti::import {

inline constexpr int max_node_gpus = 128;
inline constexpr int max_node_nics = 256;

/// Where a device sits in the PCIe tree.
struct Slot {
  int socket = 0;                        ///< Any number that tells sockets apart.
  std::vector<int> bridges = {};         ///< Those above the device, outermost first; likewise any numbers.
  std::optional<Bandwidth> link = {};    ///< The device's own PCIe link.
  std::optional<Bandwidth> uplink = {};  ///< From the outermost bridge to the socket.

  [[nodiscard]] bool shares_switch_with(const Slot& other) const {
    return !bridges.empty() && !other.bridges.empty() && bridges.front() == other.bridges.front();
  }
};

/// NVLink and xGMI links are counted one by one.
struct Gpu {
  Slot slot = {};
  std::string pci_id = {};        ///< Vendor and device, as in "10de:2330"; empty if unknown.
  std::string architecture = {};  ///< As in "sm90" or "gfx942"; empty if unknown.
  bool c2c = false;               ///< Reaches its host by C2C rather than PCIe.
  bool links_known = true;        ///< False where the source is silent about them, rather than saying there are none.
  int switch_links = 0;
  std::map<int, int> peer_links = {};  ///< By the peer's index.
  int untraced_links = 0;              ///< To GPUs that the source does not identify.

  [[nodiscard]] int links() const;
};

struct Nic {
  Slot slot = {};
  std::string name = {};
  std::string pci_id = {};
  std::optional<Bandwidth> speed = {};
};

/// One machine as its source describes it. What the source leaves out is left out here.
struct Node {
  std::vector<Gpu> gpus;
  std::vector<Nic> nics;
  std::vector<std::string> assumptions;  ///< What it took to read the source so.

  /// Adds the sentence unless it is there already.
  void assume(const std::string& sentence);
};

/// Throws InputError past the limits above.
void expect_within_limits(std::size_t gpus, std::size_t nics);

std::string format_pci_id(unsigned vendor, unsigned device);

/// One direction of a link of `lanes` lanes, less the line code.
Bandwidth pcie_bandwidth(double gigatransfers, int lanes);

/// The slower of those that are known.
std::optional<Bandwidth> slower(std::optional<Bandwidth> one, std::optional<Bandwidth> other);

}  // namespace tutti::import
