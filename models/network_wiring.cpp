#include "models/network_wiring.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/error.hpp"

namespace tutti {
namespace {

constexpr int max_static_groups = 1024;

/// Healthy shares for a bundle of uplinks, each about as fast as a NIC.
std::vector<double> whole_cables(double uplinks) {
  std::vector<double> shares(std::lround(std::clamp<double>(uplinks, 1, max_fabric_links)), 1.0);
  return shares;
}

}  // namespace

NetworkWiring::NetworkWiring(const Topology& topology, const Placement& seats, WiringGraph& wiring, FaultLedger& faults)
    : topology_(topology),
      network_(*topology.network),
      wiring_(wiring),
      faults_(faults),
      slots_(slot_nodes(topology, seats)) {
  if (network_.kind == NetworkKind::rail) {
    leaves_per_row_ = std::max(topology.rails(), 1);
    for (const NodeType& type : topology.node_types) leaves_per_row_ = std::max(leaves_per_row_, type.node->rails());
  }
  if (network_.kind == NetworkKind::dragonfly && network_.routing == Routing::ecmp) {
    if (pod_count() > max_static_groups) {
      throw InputError("{}: {} groups is past the limit of {} for a dragonfly without adaptive routing",
                       topology.location_of("network.routing"), pod_count(), max_static_groups);
    }
    first_group_peer_ = wiring_.add_mesh(pod_count(), 2 * network_.latency);
  }
}

int NetworkWiring::pod_count() const {
  return (slots_.count - 1) / network_.nodes_per_pod + 1;
}

double NetworkWiring::nics_per_leaf() const {
  const double nics = std::max(topology_.nics_per_node, 1);
  return network_.nodes_per_leaf * (network_.kind == NetworkKind::rail ? nics / std::max(topology_.rails(), 1) : nics);
}

double NetworkWiring::uplinks_per_pod() const {
  const double nics = 1.0 * network_.nodes_per_pod * std::max(topology_.nics_per_node, 1);
  // A dragonfly's global links are counted against the NICs, since they do not hang off a tier of spines.
  const double arriving = network_.kind == NetworkKind::dragonfly ? nics : nics / network_.oversubscription;
  return arriving / network_.spine_oversubscription;
}

int NetworkWiring::add_uplinks(int lower, const Junction& upper, const Cable& all, std::span<const double> shares,
                               bool blocking) {
  const auto cables = static_cast<double>(shares.size());
  if (network_.routing == Routing::ecmp) {
    return wiring_.add_stem(lower, upper, {all.kind, all.capacity * (1 / cables), all.latency}, shares);
  }
  const double share = std::accumulate(shares.begin(), shares.end(), 0.0) / cables;
  return blocking || share < 1 ? wiring_.add_stem(lower, upper, all, share)
                               : wiring_.add_free_stem(lower, upper, all.latency);
}

Junction NetworkWiring::leaf(int node, int rail) {
  const int slot = slots_.of_node[node];
  const int index = slot / network_.nodes_per_leaf * leaves_per_row_ + rail % leaves_per_row_;
  const auto [entry, is_new] = leaves_.try_emplace(index);
  Junction& added = entry->second;
  if (!is_new) return added;

  const double uplinks = nics_per_leaf() / network_.oversubscription;
  std::vector<double> shares = whole_cables(uplinks);
  const double leaf_share = faults_.share(FaultKind::uplink, {index});
  for (int cable = 0; cable < std::ssize(shares); ++cable) {
    shares[cable] = leaf_share * faults_.share(FaultKind::uplink, {index, cable});
  }
  // The leaves of a dragonfly's group are one hop apart, which is half a hop for each of the two stems.
  const Seconds latency = network_.kind == NetworkKind::dragonfly ? network_.latency / 2 : network_.latency;
  added.device = wiring_.add_device(DeviceKind::leaf, absent, index);
  added.stem =
      add_uplinks(added.device, pod(network_.has_pods() ? slot / network_.nodes_per_pod : 0),
                  {LinkKind::uplink, network_.nic.usable() * uplinks, latency}, shares, network_.oversubscription > 1);
  return added;
}

Junction NetworkWiring::pod(int index) {
  const auto [entry, is_new] = pods_.try_emplace(index);
  Junction& added = entry->second;
  if (!is_new) return added;

  const bool is_group = network_.kind == NetworkKind::dragonfly;
  added.device = wiring_.add_device(is_group ? DeviceKind::group : DeviceKind::spine, absent, index);
  if (first_group_peer_ != absent) {
    added.peer = first_group_peer_ + index;
  } else if (network_.has_pods()) {
    if (core_.device == absent) core_.device = wiring_.add_device(DeviceKind::core, absent, 0);
    const Cable all{is_group ? LinkKind::global : LinkKind::spine_uplink, network_.nic.usable() * uplinks_per_pod(),
                    network_.latency};
    added.stem =
        add_uplinks(added.device, core_, all, whole_cables(uplinks_per_pod()), network_.spine_oversubscription > 1);
  }
  return added;
}

void NetworkWiring::finish() {
  if (first_group_peer_ == absent || pods_.size() < 2) return;
  const Bandwidth to_each_group = network_.nic.usable() * (uplinks_per_pod() / (pod_count() - 1));
  for (auto a = pods_.begin(); a != pods_.end(); ++a) {
    for (auto b = std::next(a); b != pods_.end(); ++b) {
      wiring_.connect_peers(a->second, b->second, LinkKind::global, to_each_group);
    }
  }
}

}  // namespace tutti
