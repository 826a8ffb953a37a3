#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "models/kinds.hpp"
#include "models/settings.hpp"
#include "models/units.hpp"

namespace tutti {

struct LinkSpec {
  Bandwidth bandwidth;  ///< In each direction, as on the datasheet.
  double efficiency = 1;
  Seconds latency{};

  [[nodiscard]] Bandwidth usable() const { return bandwidth * efficiency; }
};

struct NvlinkSpec {
  LinkSpec link;  ///< One GPU's ports together. The latency is from GPU to GPU.
  int nodes_per_domain = 1;
};

/// NIC i of each node hangs off a leaf switch of rail i, and one spine joins all leaves.
struct NetworkSpec {
  LinkSpec pcie;
  LinkSpec nic;
  int nodes_per_leaf = 1;
  double oversubscription = 1;
  Seconds latency{};  ///< Between a leaf and the spine.
};

struct ProtocolCosts {
  Seconds step_latency{};     ///< Holds a thread block in each step.
  Seconds peer_latency{};     ///< Likewise, for each peer that one turn of the step reads or writes.
  Seconds signal_latency{};   ///< Delays each message, but not its sender.
  Bandwidth block_bandwidth;  ///< One thread block's loads plus stores.
  Bytes slice = 0;            ///< The most payload that one message carries.
  Bytes window = 0;           ///< What a channel sends at once, shared among up to eight peers.
};

struct LibraryCosts {
  Seconds launch_latency{};
  Seconds channel_latency{};  ///< Added to the launch for each channel.
  int max_channels = 1;
  std::array<ProtocolCosts, protocol_count> protocols;

  [[nodiscard]] const ProtocolCosts& of(Protocol protocol) const {
    return protocols.at(static_cast<std::size_t>(protocol));
  }
  [[nodiscard]] Seconds launch(int channels) const { return launch_latency + channels * channel_latency; }
};

/// A kind of cluster, of any size. docs/topologies.md describes each value.
struct Topology {
  Settings settings;
  std::string file = {};
  std::string name = {};
  std::string description = {};
  int nodes = 1;
  int gpus_per_node = 1;
  int nics_per_node = 0;
  LinkSpec memory = {};
  std::optional<NvlinkSpec> nvlink = {};
  std::optional<NetworkSpec> network = {};
  LibraryCosts library = {};

  /// Where `path` was set or removed, for messages.
  [[nodiscard]] std::string location_of(std::string_view path) const;
};

/// Settings that know a topology's keys and hold no value yet.
Settings blank_settings();

/// Applies `overrides` (each PATH=VALUE) and parses every value. Throws InputError with the place and the cause.
Topology parse_topology(std::string file, Settings settings, std::span<const std::string> overrides);

}  // namespace tutti
