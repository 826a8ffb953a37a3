#include "models/placement.hpp"

#include <algorithm>
#include <numeric>

#include "models/error.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

int bins_needed(int items, int capacity) {
  return (items - 1) / capacity + 1;
}

int even_share(int items, int bins, int bin) {
  return items / bins + (bin < items % bins ? 1 : 0);
}

void expect_within_limit(const Topology& topology, const JobSize& size, std::int64_t gpus) {
  if (gpus <= max_job_ranks) return;
  const std::string blame = size.nodes || size.gpus ? "" : topology.location_of("nodes") + ": ";
  throw InputError("{}{} GPUs is past the limit of {}", blame, gpus, max_job_ranks);
}

int gpus_in_each(const Topology& type, const JobSize& size) {
  const int gpus = size.gpus_per_node.value_or(type.gpus_per_node);
  if (gpus > type.gpus_per_node)
    throw InputError("a node of {} has {} GPUs, not {}", type.name, type.gpus_per_node, gpus);
  return gpus;
}

/// Appends nodes of one type, in NVLink domains of their own.
void seat_evenly(const Topology& type, int nodes, int gpus, Placement& seats) {
  const Seat first = seats.empty() ? Seat{} : Seat{seats.back().domain + 1, seats.back().node + 1};
  const int domains = bins_needed(nodes, type.nodes_per_domain());
  for (int domain = 0, node = 0; domain < domains; ++domain) {
    for (const int end = node + even_share(nodes, domains, domain); node < end; ++node) {
      for (int gpu = 0; gpu < even_share(gpus, nodes, node); ++gpu) {
        seats.push_back({first.domain + domain, first.node + node, gpu});
      }
    }
  }
}

/// Fills the nodes of each type in turn, and then those of the topology's own.
Placement place_mixed(const Topology& topology, const JobSize& size) {
  const int unbounded = INT32_MAX;
  int nodes_left = size.nodes.value_or(size.gpus ? unbounded : topology.nodes);
  int gpus_left = size.gpus.value_or(unbounded);
  Placement seats;
  const auto fill = [&](const Topology& type, int count) {
    if (nodes_left == 0 || gpus_left == 0) return;
    const int per_node = gpus_in_each(type, size);
    const int nodes = std::min({count, nodes_left, bins_needed(gpus_left, per_node)});
    const std::int64_t gpus = std::min<std::int64_t>(gpus_left, std::int64_t{nodes} * per_node);
    expect_within_limit(topology, size, std::ssize(seats) + gpus);
    seat_evenly(type, nodes, static_cast<int>(gpus), seats);
    nodes_left -= nodes;
    gpus_left -= static_cast<int>(gpus);
  };
  for (const NodeType& type : topology.node_types) fill(*type.node, type.count);
  fill(topology, unbounded);
  if (size.nodes && size.gpus && (nodes_left > 0 || gpus_left > 0)) {
    throw InputError("{} GPUs do not match the first {} nodes of {}", *size.gpus, *size.nodes, topology.name);
  }
  return seats;
}

/// The order in which the job's domains take the cluster's bays, each of which holds one domain.
std::vector<int> bay_order(const Topology& topology, int bays, int bays_per_row) {
  std::vector<int> order(bays);
  std::iota(order.begin(), order.end(), 0);
  if (topology.placement == PlacementPolicy::spread) {
    std::ranges::stable_sort(order, {}, [&](int bay) { return bay % bays_per_row; });
  } else {  // Unlike std::shuffle, this is the same with every standard library.
    std::ranges::sort(order, {}, [&](int bay) { return hash_of(topology.network->seed, bay); });
  }
  return order;
}

Placement place_on_one_node(const Topology& topology, int ranks) {
  constexpr int most_sharers = 96;
  const int gpus = topology.type_of(0).gpus_per_node;
  const int most = gpus == 1 ? most_sharers : gpus;
  if (ranks > most) throw InputError("one node of {} holds {} ranks, not {}; use --gpus", topology.name, most, ranks);
  Placement seats(ranks);
  for (int rank = 0; rank < ranks; ++rank) seats[rank].gpu = rank % gpus;
  return seats;
}

}  // namespace

Placement place(const Topology& topology, const JobSize& size) {
  if (size.ranks) return place_on_one_node(topology, *size.ranks);
  if (size.gpus_per_node.value_or(1) < 1 || size.nodes.value_or(1) < 1 || size.gpus.value_or(1) < 1) {
    throw InputError("a job needs at least one node and one GPU");
  }
  if (!topology.node_types.empty()) return place_mixed(topology, size);

  const int per_node = gpus_in_each(topology, size);
  const int nodes = size.nodes.value_or(size.gpus ? bins_needed(*size.gpus, per_node) : topology.nodes);
  const std::int64_t room = std::int64_t{nodes} * per_node;
  const std::int64_t wanted = size.gpus ? *size.gpus : room;
  expect_within_limit(topology, size, wanted);
  if (wanted > room || wanted < nodes || (size.nodes && size.gpus_per_node && wanted != room)) {
    throw InputError("{} GPUs do not match {} nodes of {} GPUs", wanted, nodes, per_node);
  }
  Placement seats;
  seat_evenly(topology, nodes, static_cast<int>(wanted), seats);
  return seats;
}

NodeSlots slot_nodes(const Topology& topology, const Placement& seats) {
  const NetworkSpec& network = *topology.network;
  std::vector<int> first_nodes;  // Of each domain.
  int bay_size = 1;
  for (std::size_t rank = 0; rank < seats.size(); ++rank) {
    if (rank > 0 && seats[rank].domain == seats[rank - 1].domain) continue;
    first_nodes.push_back(seats[rank].node);
    bay_size = std::max(bay_size, topology.type_of(seats[rank].node).nodes_per_domain());
  }
  const int domains = static_cast<int>(first_nodes.size());
  first_nodes.push_back(seats.back().node + 1);

  const bool compact = topology.placement == PlacementPolicy::compact;
  const int bays_per_row = std::max(network.nodes_per_leaf / bay_size, 1);
  const int bays = network.nodes ? *network.nodes / bay_size : bins_needed(domains, bays_per_row) * bays_per_row;
  const std::vector<int> order =
      compact ? std::vector<int>() : bay_order(topology, std::max(bays, domains), bays_per_row);

  NodeSlots slots{std::vector<int>(first_nodes.back())};
  for (int domain = 0, next_free = 0; domain < domains; ++domain) {
    const int first = compact ? next_free : order[domain] * bay_size;
    const int nodes = first_nodes[domain + 1] - first_nodes[domain];
    std::iota(slots.of_node.begin() + first_nodes[domain], slots.of_node.begin() + first_nodes[domain + 1], first);
    slots.count = std::max(slots.count, first + nodes);
    next_free += topology.type_of(first_nodes[domain]).nodes_per_domain();
  }
  if (network.nodes && slots.count > *network.nodes) {
    throw InputError("{}: the job needs room for {} nodes, and the network has {}",
                     topology.location_of("network.nodes"), slots.count, *network.nodes);
  }
  slots.count = network.nodes.value_or(slots.count);
  return slots;
}

}  // namespace tutti
