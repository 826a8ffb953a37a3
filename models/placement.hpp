#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "models/topology.hpp"

namespace tutti {

inline constexpr int max_job_ranks = 200'000;

/// Where one rank runs. Ranks may share a GPU.
struct Seat {
  int domain = 0;  ///< The NVLink domain.
  int node = 0;    ///< Counted over the whole job.
  int gpu = 0;     ///< Within the node.
};

/// A seat for each rank. The ranks of a domain, and of a node, are consecutive.
using Placement = std::vector<Seat>;

/// Whether several ranks are all on one GPU.
inline bool share_a_device(const Placement& seats) {
  return seats.size() > 1 &&
         std::ranges::all_of(seats, [](const Seat& seat) { return seat.node == 0 && seat.gpu == 0; });
}

/// What is left out comes from the topology.
struct JobSize {
  std::optional<int> nodes = {};
  std::optional<int> gpus_per_node = {};
  std::optional<int> gpus = {};
  std::optional<int> ranks = {};  ///< Alone: on one node, and sharing its GPU if it has only one.
};

/// Spreads the GPUs evenly over the fewest nodes, and the nodes evenly over the fewest NVLink domains.
Placement place(const Topology& topology, const JobSize& size);

/// Where the job's nodes stand in the cluster, whose slots are numbered along the leaves.
struct NodeSlots {
  std::vector<int> of_node;
  int count = 0;  ///< Of the whole cluster.
};

/// Follows the topology's `placement`, which moves whole NVLink domains. The topology must have a network.
NodeSlots slot_nodes(const Topology& topology, const Placement& seats);

}  // namespace tutti
