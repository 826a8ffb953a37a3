#pragma once

#include <vector>

#include "models/placement.hpp"
#include "models/wiring.hpp"

namespace tutti {

/// How one GPU hangs in the wiring. Whatever it lacks is absent.
struct Attachment {
  int gpu = absent;
  LinkId memory = absent;
  int nvlink = absent;     ///< The stem to its NVSwitch.
  int mesh_peer = absent;  ///< Its place in the node's NVLink mesh.
  int pcie = absent;       ///< The stem into the node's PCIe tree, or without one straight to its NIC.
  int nic_pcie = absent;   ///< Its NIC's stem into the PCIe tree.
  int nic = absent;        ///< Its NIC's stem to a leaf.
  bool in_pcie_tree = false;
};

struct WiredJob {
  std::vector<Attachment> ranks;
  int network_tiers = 0;  ///< How many above the leaves it takes to join the job.
};

/// Adds the job's nodes, and all that joins them, to `wiring`.
WiredJob wire_job(const Topology& topology, const Placement& seats, WiringGraph& wiring, FaultLedger& faults);

}  // namespace tutti
