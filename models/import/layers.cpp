#include "models/import/layers.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_map>

#include "models/hash.hpp"

namespace tutti::import {
namespace {

constexpr std::size_t max_routes = 20'000'000;

auto key_of(const Layer& layer) {
  return std::tuple(layer.kind, layer.lower, layer.upper);
}

Layer layer_of(const Link& link, const Fabric& fabric) {
  DeviceKind lower = fabric.devices()[link.from].kind;
  DeviceKind upper = fabric.devices()[link.to].kind;
  if (link.descends || (link.kind == LinkKind::listed && lower > upper)) std::swap(lower, upper);
  return {link.kind, lower, upper, 0, link.capacity, link.capacity};
}

/// A rank that stands for `weight` ranks.
struct Sender {
  int rank = 0;
  double weight = 0;
};

std::vector<Sender> one_of_each_colour(const Fabric& fabric) {
  std::vector<Sender> senders;
  std::unordered_map<std::uint64_t, std::size_t> index_of_colour;
  for (int rank = 0; rank < fabric.ranks(); ++rank) {
    const auto [entry, is_new] = index_of_colour.try_emplace(fabric.symmetry_of(rank), senders.size());
    if (is_new) senders.push_back({rank});
    ++senders[entry->second].weight;
  }
  return senders;
}

std::vector<Sender> even_sample(int ranks) {
  const std::size_t count = max_routes / ranks;
  std::vector<Sender> senders;
  for (std::size_t index = 0; index < count; ++index) {
    // Jitter keeps the stride from landing on the same GPU of every node.
    const std::size_t rank = index * ranks / count + hash_of(index) % std::max<std::size_t>(ranks / count, 1);
    senders.push_back({static_cast<int>(rank), 1.0 * ranks / count});
  }
  return senders;
}

std::vector<double> flows_by_link(const Fabric& fabric, const std::vector<Sender>& senders) {
  std::vector<double> flows(fabric.links().size());
  for (const auto& [from, weight] : senders) {
    for (int to = 0; to < fabric.ranks(); ++to) {
      for (const LinkId link : fabric.route(from, to).links) flows[link] += weight;
    }
  }
  return flows;
}

/// Links that carry the same load. The senders' flows, shared among them, give that load.
struct Pool {
  LinkId first = 0;
  int links = 0;
  double flows = 0;
};

std::vector<Pool> pool_links(const Fabric& fabric, const std::vector<double>& flows, bool sampled) {
  std::vector<Pool> pools;
  std::unordered_map<std::uint64_t, std::size_t> index_of_colour;
  for (LinkId id = 0; id < std::ssize(flows); ++id) {
    const Link& link = fabric.links()[id];
    const Layer layer = layer_of(link, fabric);
    // A sample misses most GPUs' ways up, but reaches every way down, and those mirror them.
    if (sampled && !link.descends && layer.lower != layer.upper && link.kind != LinkKind::listed) continue;
    const std::uint64_t colour =
        sampled ? hash_of(layer.kind, layer.lower, layer.upper, bits_of(link.capacity.bytes_per_second))
                : link.symmetry;
    const auto [entry, is_new] = index_of_colour.try_emplace(colour, pools.size());
    if (is_new) pools.push_back({id});
    ++pools[entry->second].links;
    pools[entry->second].flows += flows[id];
  }
  return pools;
}

Layer& find_or_add(std::vector<Layer>& layers, const Layer& wanted) {
  const auto found = std::ranges::find(layers, key_of(wanted), key_of);
  return found != layers.end() ? *found : layers.emplace_back(wanted);
}

/// A fabric has no links for a non-blocking tier, only the devices at its ends.
void add_free_tiers(LayerSummary& summary) {
  const std::array<Layer, 5> tiers = {{{LinkKind::nvlink_uplink, DeviceKind::nvswitch, DeviceKind::nvlink_spine},
                                       {LinkKind::uplink, DeviceKind::leaf, DeviceKind::spine},
                                       {LinkKind::uplink, DeviceKind::leaf, DeviceKind::group},
                                       {LinkKind::spine_uplink, DeviceKind::spine, DeviceKind::core},
                                       {LinkKind::global, DeviceKind::group, DeviceKind::core}}};
  for (const Layer& tier : tiers) {
    if (summary.devices.contains(tier.lower) && summary.devices.contains(tier.upper)) find_or_add(summary.layers, tier);
  }
}

void limit_by_all_to_all(const Fabric& fabric, LayerSummary& summary) {
  std::vector<Sender> senders = one_of_each_colour(fabric);
  summary.sampled = senders.size() * fabric.ranks() > max_routes;
  if (summary.sampled) senders = even_sample(fabric.ranks());
  for (const Pool& pool : pool_links(fabric, flows_by_link(fabric, senders), summary.sampled)) {
    if (pool.flows == 0) continue;
    const Link& link = fabric.links()[pool.first];
    const Bandwidth limit = link.capacity * (pool.links / pool.flows * (fabric.ranks() - 1));
    Layer& layer = find_or_add(summary.layers, layer_of(link, fabric));
    if (!layer.all_to_all || limit.bytes_per_second < layer.all_to_all->bytes_per_second) {
      layer.all_to_all = limit;
      layer.tightest = pool.first;
    }
  }
}

}  // namespace

LayerSummary summarize_layers(const Fabric& fabric) {
  LayerSummary summary;
  for (const Device& device : fabric.devices()) ++summary.devices[device.kind];
  for (const Link& link : fabric.links()) {
    Layer& layer = find_or_add(summary.layers, layer_of(link, fabric));
    layer.links += link.from <= link.to ? 1 : 0;
    layer.slowest = std::ranges::min(layer.slowest, link.capacity, {}, &Bandwidth::bytes_per_second);
    layer.fastest = std::ranges::max(layer.fastest, link.capacity, {}, &Bandwidth::bytes_per_second);
  }
  add_free_tiers(summary);
  std::ranges::sort(summary.layers, {},
                    [](const Layer& layer) { return std::tuple(layer.lower, layer.kind, layer.upper); });
  limit_by_all_to_all(fabric, summary);

  for (std::size_t index = 0; index < summary.layers.size(); ++index) {
    const std::optional<Bandwidth>& limit = summary.layers[index].all_to_all;
    if (limit && (!summary.bottleneck ||
                  limit->bytes_per_second < summary.layers[*summary.bottleneck].all_to_all->bytes_per_second)) {
      summary.bottleneck = index;
    }
  }
  return summary;
}

std::vector<std::string> keys_behind(LinkKind kind) {
  switch (kind) {
    case LinkKind::memory:
      return {"gpu.memory_bandwidth", "gpu.memory_efficiency"};
    case LinkKind::uplink:
      return {"network.oversubscription"};
    case LinkKind::spine_uplink:
    case LinkKind::global:
      return {"network.spine_oversubscription"};
    case LinkKind::nvlink_uplink:
      return {"nvlink.oversubscription"};
    case LinkKind::listed:
      return {};
    default:
      return {std::string(name_of(kind)) + ".bandwidth", std::string(name_of(kind)) + ".efficiency"};
  }
}

}  // namespace tutti::import
