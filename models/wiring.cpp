#include "models/wiring.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "models/error.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

std::size_t count_distinct(const std::vector<std::uint64_t>& colours) {
  std::unordered_set<std::uint64_t> distinct;
  for (const std::uint64_t colour : colours) distinct.insert(colour);
  return distinct.size();
}

}  // namespace

int WiringGraph::add_device(DeviceKind kind, int node, int index) {
  devices_.push_back({kind, node, index});
  return static_cast<int>(devices_.size()) - 1;
}

LinkId WiringGraph::add_link(const Link& link, Seconds latency) {
  if (links_.size() >= max_fabric_links) {
    throw InputError("the job's fabric is past the limit of {} links", max_fabric_links);
  }
  links_.emplace_back(link).symmetry =
      hash_of(link.kind, link.descends, bits_of(link.capacity.bytes_per_second), bits_of(latency.count()));
  return static_cast<LinkId>(links_.size()) - 1;
}

LinkId WiringGraph::add_memory(int gpu, Bandwidth capacity) {
  return add_link({LinkKind::memory, capacity, false, gpu, gpu}, {});
}

LinkId WiringGraph::add_peer_cable(int a, int b, const Cable& cable) {
  const LinkId there = add_link({cable.kind, cable.capacity, false, a, b}, cable.latency);
  add_link({cable.kind, cable.capacity, false, b, a}, cable.latency);
  return there;
}

int WiringGraph::add_stem(int lower, const Junction& upper, const Cable& cable, std::span<const double> shares) {
  Stem stem{upper, static_cast<LinkId>(links_.size()), 0, cable.latency};
  for (const double share : shares) {
    if (share == 0) continue;
    add_link({cable.kind, cable.capacity * share, false, lower, upper.device}, cable.latency);
    add_link({cable.kind, cable.capacity * share, true, upper.device, lower}, cable.latency);
    ++stem.cables;
  }
  if (stem.cables == 0) return absent;
  stems_.push_back(stem);
  return static_cast<int>(stems_.size()) - 1;
}

int WiringGraph::add_stem(int lower, const Junction& upper, const Cable& cable, double share) {
  return add_stem(lower, upper, cable, std::span(&share, 1));
}

int WiringGraph::add_free_stem(int lower, const Junction& upper, Seconds latency) {
  relate(lower, upper.device, bits_of(latency.count()));
  stems_.push_back({upper, absent, 0, latency});
  return static_cast<int>(stems_.size()) - 1;
}

int WiringGraph::add_mesh(int size, Seconds latency) {
  for (int column = 0; column < size; ++column) {
    peers_.push_back({static_cast<int>(crossings_.size()), column, latency});
    crossings_.insert(crossings_.end(), size, absent);
  }
  return static_cast<int>(peers_.size()) - size;
}

void WiringGraph::connect_peers(const Junction& a, const Junction& b, LinkKind kind, Bandwidth capacity) {
  const Peer& first = peers_[a.peer];
  const Peer& second = peers_[b.peer];
  const LinkId there = add_peer_cable(a.device, b.device, {kind, capacity, first.latency});
  crossings_[first.row + second.column] = there;
  crossings_[second.row + first.column] = there + 1;
}

void WiringGraph::relate(int lower, int upper, std::uint64_t look) {
  relations_.push_back({lower, upper, hash_of(look, false)});
  relations_.push_back({upper, lower, hash_of(look, true)});
}

bool WiringGraph::join(int up, int down, std::uint64_t flow, Route& route) const {
  if (up == absent || down == absent) return false;
  const Stem& rise = stems_[up];
  const Stem& fall = stems_[down];
  route.latency += rise.latency + fall.latency;
  if (rise.cables > 0) route.links.push_back(rise.pick(flow));
  if (rise.upper.device != fall.upper.device) {
    const bool met = rise.upper.peer == absent ? join(rise.upper.stem, fall.upper.stem, hash_of(flow), route)
                                               : cross(rise.upper.peer, fall.upper.peer, route);
    if (!met) return false;
  }
  if (fall.cables > 0) route.links.push_back(fall.pick(flow) + 1);
  return true;
}

bool WiringGraph::cross(int from_peer, int to_peer, Route& route) const {
  const LinkId link = crossings_[peers_[from_peer].row + peers_[to_peer].column];
  if (link == absent) return false;
  route.links.push_back(link);
  route.latency += peers_[from_peer].latency;
  return true;
}

void WiringGraph::follow(int stem, bool descends, Route& route, std::uint64_t flow) const {
  if (stems_[stem].cables > 0) route.links.push_back(stems_[stem].pick(flow) + (descends ? 1 : 0));
  route.latency += stems_[stem].latency;
}

std::vector<std::uint64_t> WiringGraph::refine(std::vector<std::uint64_t> colours) {
  std::vector<std::uint64_t> next(colours.size());
  for (std::size_t before = 0, now = count_distinct(colours); now > before;) {
    std::ranges::transform(colours, next.begin(), [](std::uint64_t colour) { return hash_of(colour); });
    for (const Link& link : links_) next[link.from] += hash_of(link.symmetry ^ colours[link.to]);
    for (const Arc& arc : relations_) next[arc.from] += hash_of(arc.look ^ colours[arc.to]);
    colours.swap(next);
    before = std::exchange(now, count_distinct(colours));
  }
  for (Link& link : links_) link.symmetry = hash_of(link.symmetry, colours[link.from], colours[link.to]);
  relations_ = std::vector<Arc>();
  return colours;
}

void WiringGraph::tell_links_apart() {
  for (std::size_t id = 0; id < links_.size(); ++id) links_[id].symmetry = hash_of(links_[id].symmetry, id);
}

}  // namespace tutti
