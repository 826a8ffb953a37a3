#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "models/faults.hpp"
#include "models/kinds.hpp"
#include "models/library_costs.hpp"
#include "models/settings.hpp"
#include "models/units.hpp"

namespace tutti {

struct LinkSpec {
  Bandwidth bandwidth;  ///< In each direction, as on the datasheet.
  double efficiency = 1;
  Seconds latency{};

  [[nodiscard]] Bandwidth usable() const { return bandwidth * efficiency; }
};

enum class NvlinkKind : std::uint8_t { switched, mesh };

/// NVLink or xGMI.
struct NvlinkSpec {
  LinkSpec link;  ///< One GPU's ports together. The latency is from GPU to GPU.
  int nodes_per_domain = 1;
  NvlinkKind kind = NvlinkKind::switched;
  bool reduces = false;
  int nodes_per_rack = 1;        ///< A domain of several racks has a second tier of switches.
  double oversubscription = 1;   ///< Of a rack's uplinks.
  Seconds rack_latency{};        ///< Between a rack's switch and the second tier.
  double reduce_efficiency = 1;  ///< Of what the switch reduces or multicasts, beside plain traffic.
};

/// GPUs are spread evenly over the switches, and switches over the sockets.
struct PcieTree {
  LinkSpec link;
  int sockets = 1;
  int switches = 0;  ///< Without any, GPUs are on the root complexes.
  LinkSpec socket_link = {};
};

enum class NetworkKind : std::uint8_t { rail, fat_tree, dragonfly };
enum class Routing : std::uint8_t { adaptive, ecmp };
enum class NetworkTransport : std::uint8_t { infiniband, roce, efa, slingshot };
enum class PlacementPolicy : std::uint8_t { compact, spread, random };

/// What the CPU thread that drives a NIC adds, in NCCL and RCCL.
struct ProxyCosts {
  Seconds message_time{};            ///< A NIC sends no more than one message in this time.
  Seconds flush_latency{};           ///< Makes a message without flags visible to the GPU.
  double many_peers_efficiency = 1;  ///< Of a NIC while a step sends to several peers at once, and they to it.
  std::optional<Bandwidth> ll_bandwidth = {};  ///< The payload whose LL flags it can check.
  std::optional<Bytes> eager_limit = {};       ///< A longer message first waits for a round trip to its receiver.
};

struct NetworkSpec {
  LinkSpec pcie;
  LinkSpec nic;
  int nodes_per_leaf = 1;
  double oversubscription = 1;
  Seconds latency{};  ///< From one switch to the next.
  NetworkKind kind = NetworkKind::rail;
  NetworkTransport transport = NetworkTransport::infiniband;
  int tiers = 2;
  int nodes_per_pod = 1;  ///< Under one set of spines, or in a dragonfly's group.
  double spine_oversubscription = 1;
  Routing routing = Routing::adaptive;
  int seed = 0;
  bool reduces = false;
  std::optional<int> nodes = {};  ///< Of the whole cluster.
  ProxyCosts proxy = {};
  bool allows_ll128 = true;

  [[nodiscard]] bool has_pods() const { return tiers == 3 || kind == NetworkKind::dragonfly; }
};

/// One item of `links`.
struct ListedLink {
  std::array<std::string, 2> ends;
  Bandwidth bandwidth;
  Seconds latency{};
};

/// What the ends of a ListedLink call a GPU.
std::string listed_name_of_gpu(int node, int gpu);

struct Topology;

/// One item of `node_types`.
struct NodeType {
  int count = 0;
  std::string reference;  ///< A preset or a file.
  std::string location;
  std::shared_ptr<const Topology> node = {};  ///< Filled in by load_topology.
};

enum class CpuKind : std::uint8_t { intel, amd, arm };

struct DeviceSpec {
  std::string model = {};  ///< Words of the product's name, such as "h100", or "host".
  std::optional<int> multiprocessors = {};
  std::optional<Bytes> cache = {};
  std::optional<Bandwidth> cache_bandwidth =
      {};  ///< Without it, all that Tutti's kernels move is taken to miss the cache.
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
  DeviceSpec device = {};
  LinkSpec memory = {};
  std::optional<NvlinkSpec> nvlink = {};
  std::optional<NetworkSpec> network = {};
  LibraryCosts library = {};                ///< Tutti's.
  std::optional<LibraryCosts> vendor = {};  ///< NCCL's or RCCL's.
  CpuKind cpu = CpuKind::intel;
  bool projected = false;                    ///< From announced figures, of hardware that nobody has measured.
  std::optional<bool> timed_in_graphs = {};  ///< The calls that it was calibrated to.
  std::optional<PcieTree> pcie_tree = {};
  std::vector<int> nic_of_gpu = {};
  PlacementPolicy placement = PlacementPolicy::compact;
  std::vector<NodeType> node_types = {};  ///< The first nodes of a job. The rest are as described here.
  std::vector<ListedLink> links = {};
  std::vector<FabricFault> faults = {};

  [[nodiscard]] bool is_host() const { return device.model == "host"; }
  [[nodiscard]] Library default_library() const { return vendor ? vendor->library : Library::tutti; }
  /// Throws InputError if the topology does not describe that library.
  [[nodiscard]] const LibraryCosts& costs_of(Library wanted) const;

  /// The topology that describes a node of the job.
  [[nodiscard]] const Topology& type_of(int node) const;
  /// A node's NICs, where those of one GPU count as one wider NIC.
  [[nodiscard]] int rails() const;
  [[nodiscard]] int rail_of(int gpu) const;
  [[nodiscard]] int nodes_per_domain() const { return nvlink ? nvlink->nodes_per_domain : 1; }
  /// The GPUs that NVLink joins, or those of a node without it.
  [[nodiscard]] int gpus_per_domain() const { return gpus_per_node * nodes_per_domain(); }
  /// Without a network, a job ends with its domain.
  [[nodiscard]] int largest_job_within(int gpus) const { return network ? gpus : std::min(gpus, gpus_per_domain()); }

  /// Where `path` was set or removed, for messages.
  [[nodiscard]] std::string location_of(std::string_view path) const;
};

/// Settings that know a topology's keys and hold no value yet.
Settings blank_settings();
/// Whether the key holds a list, which a Setting keeps as text with commas.
bool takes_list(std::string_view path);

/// Applies `overrides` (each PATH=VALUE) and parses every value. Throws InputError with the place and the cause.
Topology parse_topology(std::string file, Settings settings, std::span<const std::string> overrides);

}  // namespace tutti
