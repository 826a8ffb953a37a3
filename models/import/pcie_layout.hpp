#pragma once

#include "models/import/node.hpp"

namespace tutti::import {

/// A node's PCIe tree in the terms of a topology, which spreads GPUs evenly and in order over switches and sockets.
struct PcieLayout {
  int sockets = 1;
  int switches = 0;
  std::vector<Nic> nics;        ///< Those that GPUs use.
  std::vector<int> nic_of_gpu;  ///< Empty where each GPU has several.
};

/// Adds to the node's assumptions whatever those terms cannot express.
PcieLayout lay_out_pcie(Node& node);

}  // namespace tutti::import
