#include "models/placement.hpp"

#include "models/error.hpp"

namespace tutti {
namespace {

int bins_needed(int items, int capacity) {
  return (items - 1) / capacity + 1;
}

int even_share(int items, int bins, int bin) {
  return items / bins + (bin < items % bins ? 1 : 0);
}

}  // namespace

Placement place(const Topology& topology, const JobSize& size) {
  const int per_node = size.gpus_per_node.value_or(topology.gpus_per_node);
  if (per_node < 1 || size.nodes.value_or(1) < 1 || size.gpus.value_or(1) < 1) {
    throw InputError("a job needs at least one node and one GPU");
  }
  if (per_node > topology.gpus_per_node) {
    throw InputError("a node of {} has {} GPUs, not {}", topology.name, topology.gpus_per_node, per_node);
  }
  const int nodes = size.nodes.value_or(size.gpus ? bins_needed(*size.gpus, per_node) : topology.nodes);
  const std::int64_t room = std::int64_t{nodes} * per_node;
  const std::int64_t wanted = size.gpus ? *size.gpus : room;
  if (wanted > max_job_ranks) {
    const std::string blame = size.nodes || size.gpus ? "" : topology.location_of("nodes") + ": ";
    throw InputError("{}{} GPUs is past the limit of {}", blame, wanted, max_job_ranks);
  }
  if (wanted > room || wanted < nodes || (size.nodes && size.gpus_per_node && wanted != room)) {
    throw InputError("{} GPUs do not match {} nodes of {} GPUs", wanted, nodes, per_node);
  }

  const int domains = bins_needed(nodes, topology.nvlink ? topology.nvlink->nodes_per_domain : 1);
  Placement seats;
  for (int domain = 0, node = 0; domain < domains; ++domain) {
    for (const int end = node + even_share(nodes, domains, domain); node < end; ++node) {
      for (int gpu = 0; gpu < even_share(static_cast<int>(wanted), nodes, node); ++gpu) {
        seats.push_back({domain, node, gpu});
      }
    }
  }
  return seats;
}

}  // namespace tutti
