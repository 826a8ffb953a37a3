#include "runtime/local_fabric.hpp"

#include <algorithm>

#include "algorithms/runtime_limits.hpp"
#include "runtime/error.hpp"

namespace tutti {
namespace {

constexpr int channels_through_host = 16;  // Each needs pinned memory for every peer.

}  // namespace

Topology topology_for(const Roster& roster) {
  Topology topology = parse_topology("runtime", blank_settings(), flattened_settings(roster.kind()));
  DeviceShare share{.ranks = roster.ranks(),
                    .neighbours = roster.largest_island(),
                    .cache = roster.cache_share(),
                    .is_host = roster.kind() == BackendKind::host};
  for (int rank = 0; rank < roster.ranks(); ++rank) {
    const DeviceInfo& device = roster[rank].device;
    // Blocks wait for each other, so those of all the ranks on a GPU must be resident at once.
    const int sharers = roster.sharers_of(rank);
    if (sharers > device.resident_blocks) {
      throw RuntimeError(ncclInvalidUsage, "{} ranks share a GPU that runs {} at most", sharers,
                         device.resident_blocks);
    }
    share.thread_blocks = std::min({share.thread_blocks, roster[rank].max_channels, device.resident_blocks / sharers,
                                    roster.may_write_directly(0, rank) ? INT32_MAX : channels_through_host});
  }
  topology.library = fit_to(share, topology.library);
  return topology;
}

// Algorithms need a domain's ranks side by side, so each run of one island's ranks counts as a node.
Fabric fabric_for(Topology topology, const Roster& roster, const Transports& transports, bool has_multicast) {
  const bool keeps_islands = transports.slowest_in_island() != Transport::network;
  const bool through_host = transports.slowest_in_island() == Transport::host_memory;
  Placement seats;
  std::map<std::array<char, 16>, int> gpus;
  for (int rank = 0, node = 0, first_of_node = 0; rank < roster.ranks(); ++rank) {
    if (rank > 0 && !(keeps_islands && roster.island_of(rank) == roster.island_of(rank - 1))) {
      ++node;
      first_of_node = rank;
      gpus.clear();
    }
    // Through the host's memory, ranks that share a GPU are no closer than others.
    const int gpu = through_host
                        ? rank - first_of_node
                        : gpus.try_emplace(roster[rank].device.uuid, static_cast<int>(gpus.size())).first->second;
    seats.push_back({node, node, gpu});
  }
  if (through_host) topology.nvlink->link = topology.network->pcie;
  return planning_fabric(std::move(topology), std::move(seats), has_multicast);
}

}  // namespace tutti
