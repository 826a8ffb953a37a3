#include "models/node_wiring.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "models/network_wiring.hpp"

namespace tutti {
namespace {

/// Wires one node after another.
///
///    root complex 0 ─── root complex 1           leaf     NVSwitch
///          │                                      │        │
///     PCIe switch           or, with no tree     NIC       │
///      ╱   │   ╲                                  │        │
///    GPU  GPU  NIC ── leaf                       GPU ──────┘
class NodeWiring {
 public:
  NodeWiring(WiringGraph& wiring, FaultLedger& faults, NetworkWiring* network)
      : wiring_(wiring), faults_(faults), network_(network) {}

  void wire(const Topology& type, std::span<const Seat> seats, bool domain_spans_racks, int place_in_domain) {
    type_ = &type;
    node_ = seats.front().node;
    gpus_.clear();
    roots_.clear();
    pcie_switches_.clear();
    nics_.clear();
    for (const Seat& seat : seats) gpus_.try_emplace(seat.gpu);
    for (auto& [index, gpu] : gpus_) {
      gpu.gpu = wiring_.add_device(DeviceKind::gpu, node_, index);
      gpu.memory = wiring_.add_memory(gpu.gpu, type.memory.usable());
      if (type.pcie_tree) plug_into_tree(index, gpu);
      if (network_ != nullptr && type.network) plug_into_nic(index, gpu);
    }
    join_sockets();
    if (!type.nvlink) return;
    if (type.nvlink->kind == NvlinkKind::mesh) return join_mesh();
    if (place_in_domain == 0) {
      nvlink_spine_.device =
          domain_spans_racks ? wiring_.add_device(DeviceKind::nvlink_spine, absent, seats.front().domain) : absent;
    }
    if (place_in_domain % type.nvlink->nodes_per_rack == 0) add_nvswitch();
    const Cable ports{LinkKind::nvlink, type.nvlink->link.usable(), type.nvlink->link.latency / 2};
    for (auto& [index, gpu] : gpus_) {
      gpu.nvlink = wiring_.add_stem(gpu.gpu, nvswitch_, ports, faults_.share(FaultKind::nvlink, {node_, index}));
    }
  }

  [[nodiscard]] const Attachment& attachment_of(int gpu) const { return gpus_.at(gpu); }

 private:
  struct Nic {
    int device = absent;
    int pcie = absent;
    int stem = absent;
  };

  void add_nvswitch() {
    const NvlinkSpec& nvlink = *type_->nvlink;
    nvswitch_ = {wiring_.add_device(DeviceKind::nvswitch, absent, racks_++)};
    if (nvlink_spine_.device == absent) return;
    const double ports = 1.0 * nvlink.nodes_per_rack * type_->gpus_per_node / nvlink.oversubscription;
    const Cable uplinks{LinkKind::nvlink_uplink, nvlink.link.usable() * ports, nvlink.rack_latency};
    nvswitch_.stem = nvlink.oversubscription > 1
                         ? wiring_.add_stem(nvswitch_.device, nvlink_spine_, uplinks)
                         : wiring_.add_free_stem(nvswitch_.device, nvlink_spine_, uplinks.latency);
  }

  void join_mesh() {
    const LinkSpec& link = type_->nvlink->link;
    const Bandwidth to_each_peer = link.usable() * (1.0 / std::max(type_->gpus_per_node - 1, 1));
    int peer = wiring_.add_mesh(static_cast<int>(gpus_.size()), link.latency);
    for (auto& [index, gpu] : gpus_) gpu.mesh_peer = peer++;
    for (const auto& [i, a] : gpus_) {
      for (const auto& [j, b] : gpus_) {
        if (i >= j) continue;
        const double share =
            std::min({faults_.share(FaultKind::nvlink, {node_, i}), faults_.share(FaultKind::nvlink, {node_, j}),
                      faults_.share(FaultKind::nvlink, {node_, i, j})});
        if (share == 0) continue;
        wiring_.connect_peers({a.gpu, absent, a.mesh_peer}, {b.gpu, absent, b.mesh_peer}, LinkKind::nvlink,
                              to_each_peer * share);
      }
    }
  }

  /// Two such hops make the way from a GPU to a NIC beside it.
  [[nodiscard]] Cable pcie_hop(double width = 1) const {
    return {LinkKind::pcie, type_->pcie_tree->link.usable() * width, type_->pcie_tree->link.latency / 2};
  }

  Junction root(int socket) {
    const PcieTree& tree = *type_->pcie_tree;
    if (roots_.empty()) first_socket_peer_ = wiring_.add_mesh(tree.sockets, tree.socket_link.latency);
    const auto [entry, is_new] = roots_.try_emplace(socket);
    if (is_new) {
      entry->second = {wiring_.add_device(DeviceKind::root_complex, node_, socket), absent,
                       first_socket_peer_ + socket};
    }
    return entry->second;
  }

  /// The PCIe switch or root complex that a GPU is plugged into.
  Junction slot_of(int gpu) {
    const PcieTree& tree = *type_->pcie_tree;
    if (tree.switches == 0) return root(gpu * tree.sockets / type_->gpus_per_node);
    const int index = gpu * tree.switches / type_->gpus_per_node;
    const auto [entry, is_new] = pcie_switches_.try_emplace(index);
    if (Junction& added = entry->second; is_new) {
      added.device = wiring_.add_device(DeviceKind::pcie_switch, node_, index);
      added.stem = wiring_.add_stem(added.device, root(index * tree.sockets / tree.switches), pcie_hop());
    }
    return entry->second;
  }

  void plug_into_tree(int index, Attachment& gpu) {
    gpu.pcie = wiring_.add_stem(gpu.gpu, slot_of(index), pcie_hop());
    gpu.in_pcie_tree = true;
  }

  void join_sockets() {
    for (auto a = roots_.begin(); a != roots_.end(); ++a) {
      for (auto b = std::next(a); b != roots_.end(); ++b) {
        wiring_.connect_peers(a->second, b->second, LinkKind::socket_link, type_->pcie_tree->socket_link.usable());
      }
    }
  }

  [[nodiscard]] double nics_per_rail() const { return 1.0 * type_->nics_per_node / type_->rails(); }

  double health_of(int rail) {
    const auto first_nic = [&](int of) { return (of * type_->nics_per_node + type_->rails() - 1) / type_->rails(); };
    double sum = 0;
    for (int nic = first_nic(rail); nic < first_nic(rail + 1); ++nic)
      sum += faults_.share(FaultKind::nic, {node_, nic});
    return sum / (first_nic(rail + 1) - first_nic(rail));
  }

  /// A NIC sits beside the first GPU that it serves in a healthy node, or else by proportion.
  [[nodiscard]] int neighbour_of(int rail) const {
    for (int gpu = 0; gpu < type_->gpus_per_node; ++gpu) {
      if (type_->rail_of(gpu) == rail) return gpu;
    }
    return rail * type_->gpus_per_node / type_->rails();
  }

  Nic nic(int rail) {
    const auto [entry, is_new] = nics_.try_emplace(rail);
    Nic& added = entry->second;
    const double health = is_new ? health_of(rail) : 0;
    if (health == 0) return added;
    const LinkSpec& port = type_->network->nic;
    added.device = wiring_.add_device(DeviceKind::nic, node_, rail);
    added.stem = wiring_.add_stem(added.device, network_->leaf(node_, rail),
                                  {LinkKind::nic, port.usable() * nics_per_rail(), port.latency}, health);
    if (type_->pcie_tree) {
      added.pcie = wiring_.add_stem(added.device, slot_of(neighbour_of(rail)), pcie_hop(nics_per_rail()));
    }
    return added;
  }

  void plug_into_nic(int index, Attachment& gpu) {
    Nic alive;
    for (int skipped = 0; skipped < type_->rails() && alive.device == absent; ++skipped) {
      alive = nic((type_->rail_of(index) + skipped) % type_->rails());
    }
    if (alive.device == absent) return;
    gpu.nic = alive.stem;
    gpu.nic_pcie = alive.pcie;
    if (gpu.in_pcie_tree) return wiring_.relate(gpu.gpu, alive.device, 0);
    const LinkSpec& pcie = type_->network->pcie;
    gpu.pcie =
        wiring_.add_stem(gpu.gpu, {alive.device}, {LinkKind::pcie, pcie.usable() * nics_per_rail(), pcie.latency});
  }

  WiringGraph& wiring_;
  FaultLedger& faults_;
  NetworkWiring* network_;
  Junction nvlink_spine_;
  Junction nvswitch_;
  int racks_ = 0;

  // Of the node at hand.
  const Topology* type_ = nullptr;
  int node_ = 0;
  int first_socket_peer_ = absent;
  std::map<int, Attachment> gpus_;
  std::map<int, Junction> roots_;
  std::map<int, Junction> pcie_switches_;
  std::map<int, Nic> nics_;
};

/// Removes and returns the first seats, as far as they agree in `field`.
std::span<const Seat> take_run(std::span<const Seat>& seats, int Seat::*field) {
  const auto end = std::ranges::find_if(seats, [&](const Seat& seat) { return seat.*field != seats.front().*field; });
  const std::span<const Seat> run(seats.begin(), end);
  seats = seats.subspan(run.size());
  return run;
}

}  // namespace

WiredJob wire_job(const Topology& topology, const Placement& seats, WiringGraph& wiring, FaultLedger& faults) {
  std::optional<NetworkWiring> network;
  if (topology.network) network.emplace(topology, seats, wiring, faults);
  NodeWiring nodes(wiring, faults, network ? &*network : nullptr);

  WiredJob job;
  job.ranks.reserve(seats.size());
  for (std::span<const Seat> rest = seats; !rest.empty();) {
    std::span<const Seat> domain = take_run(rest, &Seat::domain);
    const Topology& type = topology.type_of(domain.front().node);
    const bool spans_racks = type.nvlink && domain.back().node - domain.front().node >= type.nvlink->nodes_per_rack;
    for (int place_in_domain = 0; !domain.empty(); ++place_in_domain) {
      const std::span<const Seat> node = take_run(domain, &Seat::node);
      nodes.wire(type, node, spans_racks, place_in_domain);
      for (const Seat& seat : node) job.ranks.push_back(nodes.attachment_of(seat.gpu));
    }
  }
  if (network) {
    network->finish();
    job.network_tiers = network->tiers_in_use();
  }
  return job;
}

}  // namespace tutti
