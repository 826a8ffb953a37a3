#pragma once

#include <filesystem>
#include <string>

#include "models/import/draft.hpp"

namespace tutti::import {

/// Where detection looks.
struct Probes {
  std::string nvml = "libnvidia-ml.so.1";
  std::vector<std::string> rocm_smi = {"librocm_smi64.so", "/opt/rocm/lib/librocm_smi64.so"};
  std::filesystem::path sysfs = "/sys";  ///< For the NICs' speeds, which hwloc does not report.
  std::string hwloc_xml = {};            ///< A saved topology to read in place of this machine's.
};

/// Describes this machine. Throws InputError, with what each library said, if it has no GPU.
Node detect_node(const Probes& probes = {});

/// Describes this machine for the host backend, whose ranks share its memory.
Draft detect_host(const Probes& probes = {});

}  // namespace tutti::import
