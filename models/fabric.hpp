#pragma once

#include <boost/container/static_vector.hpp>

#include <cstdint>
#include <vector>

#include "models/placement.hpp"
#include "models/topology.hpp"

namespace tutti {

using LinkId = int;

enum class LinkKind : std::uint8_t { memory, nvlink, pcie, nic, uplink };

/// One direction of a connection between two devices, or a GPU's memory: something that flows contend for.
struct Link {
  LinkKind kind = LinkKind::memory;
  Bandwidth capacity;
  bool descends = false;  ///< Leads towards a GPU.
};

struct Route {
  /// Those that can limit a flow. The uplinks of a non-blocking spine cannot, and only add latency.
  boost::container::static_vector<LinkId, 6> links;
  Seconds latency{};
  /// A NIC fetches the data once the GPU has written it; otherwise the GPU stores straight into its peer.
  bool staged = false;
};

/// The part of a cluster that a job occupies, with a route between every two ranks.
class Fabric {
 public:
  /// Throws InputError if some GPU cannot be reached.
  Fabric(Topology topology, Placement seats);

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Placement& seats() const { return seats_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(seats_.size()); }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] LinkId memory_of(int rank) const { return memories_[rank]; }
  [[nodiscard]] Route route(int from, int to) const;

  /// The way from a GPU to a device above it.
  struct Ascent : Route {
    std::size_t top = 0;
  };

 private:
  [[nodiscard]] std::optional<Route> find_route(int from, int to) const;

  Topology topology_;
  Placement seats_;
  std::vector<Link> links_;
  std::vector<LinkId> memories_;
  std::vector<std::vector<Ascent>> ascents_;  // For each rank, in order of preference.
};

}  // namespace tutti
