#pragma once

#include <string_view>

#include "algorithms/chooser.hpp"

// What Tutti's runtime has room for and can run. Predictions keep to the same sizes.
namespace tutti {

/// The least that any rank of a job has.
struct DeviceShare {
  int ranks = 1;
  int neighbours = 1;  ///< The ranks that it keeps a mailbox for, itself among them.
  int sharers = 1;     ///< The most ranks on one GPU.
  int thread_blocks = INT32_MAX;
  Bytes cache = UINT64_MAX;
  bool is_host = false;

  static DeviceShare of(const Fabric& fabric);
};

/// With as many channels, as long slices and as large rings as fit.
LibraryCosts fit_to(const DeviceShare& share, LibraryCosts costs);

/// Where the runtime cannot run a protocol, as in "over the network". Empty if it can. `algorithm` may be null.
std::string_view runtime_objection(const Fabric& fabric, Protocol protocol, const Algorithm* algorithm);

/// With the one protocol that is left, where the runtime can run no other.
Constraints within_the_runtime(const Fabric& fabric, Constraints constraints);

inline const char* built_in_topology(bool of_the_host) {
  return of_the_host ? "parts/host-nodes" : "parts/cuda";
}

/// The fabric that the runtime plans on, from its built-in topology. Each of the seats' nodes is a domain.
Fabric planning_fabric(Topology built_in, Placement seats, bool has_multicast);

}  // namespace tutti
