#include "models/fabric.hpp"

#include <algorithm>
#include <unordered_set>

#include "models/error.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

const FabricFault* first_dead(const Topology& topology) {
  const auto dead = std::ranges::find(topology.faults, 0.0, &FabricFault::share);
  return dead == topology.faults.end() ? nullptr : &*dead;
}

[[noreturn]] void report_unreachable(const Topology& topology, const Seat& from, const Seat& to) {
  const auto fail = [&](const std::string& blame, std::string_view cause) {
    return InputError("{}: GPU {} of node {} is unreachable from GPU {} of node {}: {}", blame, to.gpu, to.node,
                      from.gpu, from.node, cause);
  };
  if (!topology.links.empty()) throw fail(topology.location_of("links"), "no chain of links joins them");
  const FabricFault* dead = first_dead(topology);
  const bool has_nics = topology.type_of(from.node).nics_per_node > 0 && topology.type_of(to.node).nics_per_node > 0;
  if (dead != nullptr && (from.domain == to.domain || (has_nics && topology.network))) {
    throw fail(topology.location_of(path_of(dead->kind)), "the faults leave no way between them");
  }
  const char* key = has_nics ? "network" : "node.nics";
  throw fail(
      topology.location_of(!topology.nvlink && from.node == to.node ? "nvlink" : key),
      has_nics ? "no NVLink joins them, and there is no network" : "no NVLink joins them, and the nodes have no NICs");
}

}  // namespace

Fabric::Fabric(Topology topology, Placement seats) : topology_(std::move(topology)), seats_(std::move(seats)) {
  FaultLedger faults(topology_.faults);
  job_ = wire_job(topology_, seats_, wiring_, faults);
  if (!topology_.links.empty()) listed_ = ListedLinks(topology_, seats_, job_.ranks, wiring_);
  for (int rank = 0; rank < ranks(); ++rank) {
    if (const FabricFault* fault = faults.claim(FaultKind::rank, {rank}))
      stragglers_[rank] = {fault->share, fault->delay};
    reduces_in_nvswitch_ = reduces_in_nvswitch_ && job_.ranks[rank].nvlink != absent &&
                           topology_.type_of(seats_[rank].node).nvlink->reduces;
    reduces_in_network_ = reduces_in_network_ && reaches_whole_network(rank) && topology_.network->reduces;
  }
  faults.expect_all_claimed();
  colour();
  expect_connected();
}

void Fabric::colour() {
  const bool leaves_domains = seats_.back().domain > 0 || first_dead(topology_) != nullptr;
  const bool hashes = leaves_domains && job_.network_tiers > 0 && topology_.network->routing == Routing::ecmp;
  const bool all_differ = hashes || !listed_.empty();
  std::vector<std::uint64_t> colours;
  for (const Device& device : devices()) colours.push_back(hash_of(device.kind, all_differ ? colours.size() : 0));
  const auto own_colour = [&](int rank) {
    const Pace pace = pace_of(rank);
    return hash_of(bits_of(pace.speed), bits_of(pace.delay.count()));
  };
  for (int rank = 0; rank < ranks(); ++rank) colours[job_.ranks[rank].gpu] += own_colour(rank);
  colours = wiring_.refine(std::move(colours));
  if (all_differ) wiring_.tell_links_apart();
  for (int rank = 0; rank < ranks(); ++rank) {
    symmetries_.push_back(hash_of(colours[job_.ranks[rank].gpu], own_colour(rank)));
  }
}

// Ranks that reach the whole network reach each other, so only the others are tried, and one of each colour.
void Fabric::expect_connected() const {
  std::unordered_set<std::uint64_t> tried;
  for (int from = 0; from < ranks(); ++from) {
    if ((from > 0 && reaches_whole_network(from)) || !tried.insert(symmetries_[from]).second) continue;
    for (int to = 0; to < ranks(); ++to) {
      if (Route route; !find_route(from, to, route)) report_unreachable(topology_, seats_[from], seats_[to]);
    }
  }
}

bool Fabric::reaches_whole_network(int rank) const {
  const int nic = job_.ranks[rank].nic;
  return nic != absent && (job_.network_tiers == 0 || wiring_.above(nic).stem != absent);
}

Route Fabric::route(int from, int to) const {
  Route route;
  find_route(from, to, route);
  return route;
}

bool Fabric::find_route(int from, int to, Route& route) const {
  const Attachment& source = job_.ranks[from];
  const Attachment& target = job_.ranks[to];
  if (source.gpu == target.gpu) {
    route.latency = topology_.type_of(seats_[from].node).memory.latency;
    return true;
  }
  if (!listed_.empty() && listed_.find(from, to, route)) return true;
  if (seats_[from].domain == seats_[to].domain) {
    if (find_nvlink_route(source, target, route)) return true;
    if (source.in_pcie_tree && seats_[from].node == seats_[to].node) {
      return wiring_.join(source.pcie, target.pcie, 0, route);
    }
  }
  if (source.nic == absent || target.nic == absent) return false;
  route.staged = true;
  pass_pcie(source, false, route);
  const std::uint64_t flow = hash_of(topology_.network->seed, source.gpu, target.gpu);
  if (source.nic != target.nic && !wiring_.join(source.nic, target.nic, flow, route)) return false;
  pass_pcie(target, true, route);
  return true;
}

bool Fabric::find_nvlink_route(const Attachment& from, const Attachment& to, Route& route) const {
  return from.mesh_peer == absent ? wiring_.join(from.nvlink, to.nvlink, 0, route)
                                  : wiring_.cross(from.mesh_peer, to.mesh_peer, route);
}

void Fabric::pass_pcie(const Attachment& gpu, bool descends, Route& route) const {
  if (!gpu.in_pcie_tree) return wiring_.follow(gpu.pcie, descends, route);
  wiring_.join(descends ? gpu.nic_pcie : gpu.pcie, descends ? gpu.pcie : gpu.nic_pcie, 0, route);
}

bool Fabric::can_reduce_in(Reducer reducer) const {
  return reducer == Reducer::nvswitch ? reduces_in_nvswitch_ : reduces_in_network_;
}

Route Fabric::reducer_route(Reducer reducer, int rank, bool descends) const {
  const Attachment& gpu = job_.ranks[rank];
  const bool in_network = reducer == Reducer::network;
  const int stem = in_network ? gpu.nic : gpu.nvlink;
  if (stem == absent) throw InputError("rank {} has no way to {}", rank, in_network ? "the network" : "an NVSwitch");

  Route route;
  route.staged = in_network;
  if (in_network && !descends) pass_pcie(gpu, false, route);
  wiring_.follow(stem, descends, route);
  if (in_network && descends) pass_pcie(gpu, true, route);
  if (in_network) {
    climb_network(rank, descends, route);
  } else if (wiring_.above(stem).stem != absent) {
    route.latency += wiring_.latency_of(wiring_.above(stem).stem);
  }
  return route;
}

// A switch passes on one stream for all the ranks of a rail below it. The first of them carries that stream's load.
void Fabric::climb_network(int rank, bool descends, Route& route) const {
  const auto domain_size = static_cast<int>(std::ranges::upper_bound(seats_, 0, {}, &Seat::domain) - seats_.begin());
  const auto stem_above = [&](int other, int tier) {
    int stem = job_.ranks[other].nic;
    for (; tier > 0 && stem != absent; --tier) stem = wiring_.above(stem).stem;
    return stem;
  };
  const int first = rank % domain_size;
  const int second = std::min(first + domain_size, ranks() - 1);
  const int last = first + (ranks() - 1 - first) / domain_size * domain_size;
  for (int tier = 1; tier <= job_.network_tiers && stem_above(rank, tier) != absent; ++tier) {
    const int stem = stem_above(rank, tier);
    if (stem_above(first, tier) == stem_above(second, tier) && stem_above(first, tier) == stem_above(last, tier))
      return;
    if (rank == first || stem_above(rank - domain_size, tier) != stem) {
      wiring_.follow(stem, descends, route, hash_of(topology_.network->seed, first));
    } else {
      route.latency += wiring_.latency_of(stem);
    }
  }
}

bool Fabric::keeps_to_rails() const {
  return topology_.network && topology_.network->kind == NetworkKind::rail;
}

Fabric::Pace Fabric::pace_of(int rank) const {
  const auto found = stragglers_.find(rank);
  return found == stragglers_.end() ? Pace{} : found->second;
}

std::string Fabric::name_of_device(int device) const {
  const auto [kind, node, index] = devices()[device];
  if (kind == DeviceKind::listed) return listed_.name(index);
  return node == absent ? fmt::format("{} {}", name_of(kind), index)
                        : fmt::format("node {} {} {}", node, name_of(kind), index);
}

std::string Fabric::name_of_link(LinkId link) const {
  const Link& ends = links()[link];
  if (ends.kind == LinkKind::memory) return name_of_device(ends.from) + " memory";
  return fmt::format("{} -> {}", name_of_device(ends.from), name_of_device(ends.to));
}

}  // namespace tutti
