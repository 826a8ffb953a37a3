#pragma once

#include <boost/container/static_vector.hpp>

#include <cstdint>
#include <string>
#include <string_view>

#include "models/units.hpp"

// What a fabric is made of.
namespace tutti {

enum class DeviceKind : std::uint8_t {
  gpu,
  nvswitch,
  nvlink_spine,  ///< Joins the racks of an NVLink domain.
  pcie_switch,
  root_complex,
  nic,
  leaf,
  spine,  ///< All the spines of a pod.
  core,
  group,  ///< The links among the leaves of a dragonfly's group.
  listed  ///< Named by the topology's `links`.
};

struct Device {
  DeviceKind kind = DeviceKind::gpu;
  int node = -1;  ///< -1 for a device outside the nodes.
  int index = 0;  ///< Among its kind, in its node if it has one.
};

using LinkId = int;

enum class LinkKind : std::uint8_t {
  memory,
  nvlink,
  pcie,
  nic,
  uplink,
  spine_uplink,
  global,  ///< Leaves a dragonfly's group.
  nvlink_uplink,
  socket_link,
  listed
};

/// One direction of a connection between two devices, or a GPU's memory: something that flows contend for.
struct Link {
  LinkKind kind = LinkKind::memory;
  Bandwidth capacity;
  bool descends = false;  ///< Leads towards a GPU. Neither direction between two peers does.
  int from = 0;           ///< Indices of devices. Both are the GPU for its memory.
  int to = 0;
  std::uint64_t symmetry = 0;  ///< Links of one colour see the same fabric.
};

inline constexpr int max_route_links = 16;

struct Route {
  /// Those that can limit a flow. The pooled uplinks of a non-blocking tier cannot, and only add latency.
  boost::container::static_vector<LinkId, max_route_links> links;
  Seconds latency{};
  /// A NIC fetches the data once the GPU has written it; otherwise the GPU stores straight into its peer.
  bool staged = false;
};

std::string_view name_of(DeviceKind kind);
std::string_view name_of(LinkKind kind);

}  // namespace tutti
