#include "algorithms/lower_bound.hpp"

#include <fmt/core.h>

#include "algorithms/schedule.hpp"

namespace tutti {
namespace {

/// Consecutive ranks, and the capacity each way between them and all others.
struct Group {
  int first = 0;
  int size = 1;
  double capacity = 0;
};

std::vector<Group> gpu_groups(const Fabric& fabric) {
  std::vector<double> inflow(fabric.devices().size());
  for (const Link& link : fabric.links()) {
    if (link.kind != LinkKind::memory) inflow[link.to] += link.capacity.bytes_per_second;
  }
  std::vector<Group> groups;
  for (int rank = 0; rank < fabric.ranks(); ++rank) {
    groups.push_back({rank, 1, inflow[fabric.links()[fabric.memory_of(rank)].to]});
  }
  return groups;
}

/// A rank's share of its domain's capacity is the NIC that its traffic from another domain crosses last.
std::vector<Group> domain_groups(const Fabric& fabric) {
  const std::vector<int> starts = Layout::of(fabric).domain_starts;
  std::vector<bool> counted(fabric.links().size());
  std::vector<Group> groups;
  for (std::size_t domain = 0; starts.size() > 2 && domain + 1 < starts.size(); ++domain) {
    Group& group = groups.emplace_back(Group{starts[domain], starts[domain + 1] - starts[domain]});
    for (int rank = group.first; rank < group.first + group.size; ++rank) {
      for (const LinkId id : fabric.route(starts[domain + 1] % fabric.ranks(), rank).links) {
        const Link& link = fabric.links()[id];
        if (link.kind != LinkKind::nic || !link.descends || counted[id]) continue;
        group.capacity += link.capacity.bytes_per_second;
        counted[id] = true;
      }
    }
  }
  return groups;
}

/// What must cross a group's boundary one way, as a multiple of the call's size.
double crossing_share(Collective collective, int ranks, const Group& group, int root) {
  const double outside = 1 - static_cast<double>(group.size) / ranks;
  if (collective == Collective::all_to_all) return group.size * outside;
  if (!has_block_per_rank(collective)) return 1;
  const bool has_the_root = root >= group.first && root < group.first + group.size;
  return has_root(collective) && !has_the_root ? 1 - outside : outside;
}

}  // namespace

LowerBound::LowerBound(const Fabric& fabric, Collective collective, int root) {
  const auto consider = [&](const std::vector<Group>& groups, const char* boundary, bool switches_reduce) {
    const auto raise = [&](double share, double capacity, int rank) {
      if (groups.size() < 2 || capacity == 0 || Seconds(share / capacity) <= per_byte_) return;
      per_byte_ = Seconds(share / capacity);
      cause_ =
          rank < 0 ? fmt::format("all {}s' links", boundary) : fmt::format("the links of rank {}'s {}", rank, boundary);
    };
    double total = 0;
    for (const Group& group : groups) {
      raise(crossing_share(collective, fabric.ranks(), group, root), group.capacity, group.first);
      total += group.capacity;
    }
    // Unless switches reduce, each element must travel between groups twice for all groups but one.
    if (collective == Collective::all_reduce && !switches_reduce)
      raise(2.0 * static_cast<double>(groups.size() - 1), total, -1);
  };
  const bool network_reduces = fabric.can_reduce_in(Reducer::network);
  consider(gpu_groups(fabric), "GPU", network_reduces || fabric.can_reduce_in(Reducer::nvswitch));
  consider(domain_groups(fabric), "NVLink domain", network_reduces);
}

}  // namespace tutti
