#pragma once

#include "models/import/node.hpp"

namespace tutti::import {

struct BusAddress {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned device = 0;

  bool operator==(const BusAddress&) const = default;
};

/// What a vendor's management library knows. Of each GPU's slot, that is at most the link.
struct GpuInventory {
  Node node;
  std::vector<BusAddress> addresses;  ///< One for each GPU.
};

// Each loads its library at run time, and throws InputError with the reason if it finds no GPU.
GpuInventory ask_nvml(const std::string& library);
GpuInventory ask_rocm_smi(const std::string& library);

}  // namespace tutti::import
