#include "runtime/local_fabric.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/wave.hpp"
#include "models/names.hpp"
#include "runtime/error.hpp"

namespace tutti {
namespace {

constexpr Bytes fifo_budget = 128 << 20;   // For each protocol of each rank.
constexpr Bytes windows_in_cache = 6;      // A channel's slots, with room for the data that streams past them.
constexpr int channels_through_host = 16;  // Each needs pinned memory for every peer.

}  // namespace

Topology topology_for(const Roster& roster) {
  Topology topology = parse_topology("runtime", blank_settings(), flattened_settings(roster.kind()));
  LibraryCosts& library = topology.library;
  const Bytes cache_share = roster.cache_share();
  for (int rank = 0; rank < roster.ranks(); ++rank) {
    const DeviceInfo& device = roster[rank].device;
    // Blocks wait for each other, so those of all the ranks on a GPU must be resident at once.
    const int sharers = roster.sharers_of(rank);
    if (sharers > device.resident_blocks) {
      throw RuntimeError(ncclInvalidUsage, "{} ranks share a GPU that runs {} at most", sharers,
                         device.resident_blocks);
    }
    if (!roster.may_write_directly(0, rank))
      library.max_channels = std::min(library.max_channels, channels_through_host);
    library.max_channels =
        std::min({library.max_channels, roster[rank].max_channels, device.resident_blocks / sharers});
  }
  const Bytes peers = std::min<Bytes>(roster.ranks(), kernels::max_peers);
  // A message may have a part for each rank, as far as a wave can hold them.
  const Bytes shortest_slice = 128 * std::clamp<Bytes>(roster.ranks(), 8, kernels::max_wave_ports);
  for (const Protocol protocol : every<Protocol>()) {
    ProtocolCosts& costs = library.protocols.at(static_cast<std::size_t>(protocol));
    const Bytes slots = peers * library.max_channels * fifo_slots(protocol);
    const auto at_most = [&](Bytes wanted, Bytes room) {
      return std::max(shortest_slice, std::min(wanted, std::bit_floor(room)));
    };
    costs.window = at_most(costs.window, cache_share / library.max_channels / windows_in_cache);
    costs.slice = at_most(std::min(costs.slice, costs.window), fifo_budget / slots / (frame_of(protocol).wire / 128));
  }
  return topology;
}

// Algorithms need a domain's ranks side by side, so each run of one island's ranks counts as a node.
Fabric fabric_for(Topology topology, const Roster& roster, const Transports& transports, bool has_multicast) {
  const bool keeps_islands = transports.slowest_in_island() != Transport::network;
  const bool through_host = transports.slowest_in_island() == Transport::host_memory;
  Placement seats;
  std::map<std::array<char, 16>, int> gpus;
  topology.gpus_per_node = 1;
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
    topology.gpus_per_node = std::max(topology.gpus_per_node, seats.back().gpu + 1);
  }
  if (through_host) topology.nvlink->link = topology.network->pcie;
  if (has_multicast) topology.nvlink->reduces = true;
  topology.nics_per_node = topology.gpus_per_node;
  if (seats.back().node == 0) topology.network.reset();
  return {std::move(topology), std::move(seats)};
}

}  // namespace tutti
