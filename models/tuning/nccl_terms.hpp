#pragma once

#include <algorithm>
#include <array>

#include "models/names.hpp"
#include "models/tuning/table.hpp"

// A table in the terms of NCCL's tuner interface. Each list is in the order of NCCL's numbers.
namespace tutti::tuning {

inline constexpr std::array nccl_collectives = {Collective::broadcast, Collective::reduce, Collective::all_gather,
                                                Collective::reduce_scatter, Collective::all_reduce};
inline constexpr auto nccl_algorithms =
    std::to_array<std::string_view>({"tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"});
inline constexpr std::array nccl_protocols = {Protocol::ll, Protocol::ll128, Protocol::simple};

/// NCCL asks a tuner about no other collective.
inline bool nccl_tunes(Collective collective) {
  return std::ranges::find(nccl_collectives, collective) != nccl_collectives.end();
}

/// Throws InputError for a name that NCCL lacks.
inline int nccl_algorithm_id(std::string_view name) {
  return static_cast<int>(find_name("NCCL algorithm", name, nccl_algorithms));
}

/// What NCCL counts as the nodes of such a job, or 0 for any number. It tells a tuner nothing of hosts.
inline int nccl_nodes(const Shape& shape, const System& system) {
  const int hosts_per_domain = std::max(1, system.nodes_per_domain);
  return shape.domains > 0 ? shape.domains : (shape.nodes + hosts_per_domain - 1) / hosts_per_domain;
}

}  // namespace tutti::tuning
