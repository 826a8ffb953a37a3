#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/fabric.hpp"

namespace tutti::import {

/// All the links between two kinds of device.
struct Layer {
  LinkKind kind = LinkKind::memory;
  DeviceKind lower = DeviceKind::gpu;
  DeviceKind upper = DeviceKind::gpu;
  int links = 0;           ///< Both directions count as one. None for a tier too wide to limit any flow.
  Bandwidth slowest = {};  ///< Usable, each way.
  Bandwidth fastest = {};
  /// The most that each GPU could send in an all-to-all if only this layer limited it. Empty where it carries nothing.
  std::optional<Bandwidth> all_to_all = {};
  LinkId tightest = 0;  ///< A link that sets that limit.
};

struct LayerSummary {
  std::map<DeviceKind, int> devices;
  std::vector<Layer> layers;
  std::optional<std::size_t> bottleneck;  ///< The layer with the least `all_to_all`.
  /// Too many ranks differ to follow each one's flows, so a sample's are averaged over the links of equal rate.
  bool sampled = false;
};

LayerSummary summarize_layers(const Fabric& fabric);

/// The keys of the topology that a kind of link gets its rate from.
std::vector<std::string> keys_behind(LinkKind kind);

}  // namespace tutti::import
