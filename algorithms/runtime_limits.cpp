#include "algorithms/runtime_limits.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "algorithms/kernel_shapes.hpp"
#include "models/error.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

constexpr Bytes fifo_budget = 128 << 20;  // For each protocol of each rank.
constexpr Bytes windows_in_cache = 6;     // A channel's slots, with room for the data that streams past them.
/// Two slots of less do not cover a round trip, so a large NVLink domain goes past the budget.
constexpr Bytes slice_for_nvlink = 32 << 10;
constexpr Bytes unit_bytes = 16;

/// All of a ring's lines come round in turn, so a rank's rings should fit in a third of its cache. A phase must also
/// hold a frame for each of the two messages that may pass every rank. The sizes are payloads, which double on the
/// wire.
std::uint32_t ring_units_for(const DeviceShare& share) {
  constexpr Bytes most_units = 1 << 17;  // A position of 32 bits has no room for more, beside the stamp.
  const Bytes all_rings = share.is_host ? 128 << 10 : 4 << 20;
  const Bytes shortest_ring = share.is_host ? 32 << 10 : 128 << 10;
  const auto ranks = static_cast<Bytes>(share.neighbours);
  const Bytes each = std::bit_floor(std::min(all_rings, share.cache / 6) / std::max<Bytes>(ranks - 1, 1));
  const Bytes wanted = std::max(each, shortest_ring) / unit_bytes;
  return static_cast<std::uint32_t>(
      std::min(most_units, std::max(wanted, std::bit_ceil(ranks * 4 * 2 * kernels::frame_units))));
}

}  // namespace

DeviceShare DeviceShare::of(const Fabric& fabric) {
  std::map<std::pair<int, int>, int> sharers;
  std::map<int, int> domains;
  DeviceShare share{.ranks = fabric.ranks(), .is_host = fabric.topology().is_host()};
  for (const Seat& seat : fabric.seats()) {
    share.sharers = std::max(share.sharers, ++sharers[{seat.node, seat.gpu}]);
    share.neighbours = std::max(share.neighbours, ++domains[seat.domain]);
  }
  const DeviceSpec& device = fabric.topology().device;
  if (device.multiprocessors) share.thread_blocks = std::max(1, *device.multiprocessors / share.sharers);
  if (device.cache) share.cache = *device.cache / share.sharers;
  return share;
}

LibraryCosts fit_to(const DeviceShare& share, LibraryCosts costs) {
  costs.max_channels = std::min(costs.max_channels, share.thread_blocks);
  costs.switch_slice = costs.of(Protocol::simple).slice;
  costs.ring_units = ring_units_for(share);
  const Bytes peers = std::min<Bytes>(share.ranks, kernels::max_peers);
  // A message may have a part for each rank, as far as a wave can hold them.
  const Bytes shortest_slice = 128 * std::clamp<Bytes>(share.ranks, 8, kernels::max_wave_ports);
  const auto at_most = [&](Bytes wanted, Bytes room) {
    return std::max(shortest_slice, std::min(wanted, std::bit_floor(room)));
  };
  for (const Protocol protocol : every<Protocol>()) {
    ProtocolCosts& sizes = costs.protocols.at(static_cast<std::size_t>(protocol));
    const Bytes slots = peers * costs.max_channels * fifo_slots(protocol);
    sizes.window = at_most(sizes.window, share.cache / costs.max_channels / windows_in_cache);
    Bytes room = fifo_budget / slots / (frame_of(protocol).wire / 128);
    if (protocol == Protocol::simple && !share.is_host && share.neighbours > share.ranks / 2)
      room = std::max(room, slice_for_nvlink);
    sizes.slice = at_most(std::min(sizes.slice, sizes.window), room);
  }
  return costs;
}

std::string_view runtime_objection(const Fabric& fabric, Protocol protocol, const Algorithm* algorithm) {
  const Needs needs = algorithm == nullptr ? Needs::nothing : algorithm->needs;
  const bool has_network = fabric.seats().back().domain > 0;
  if (needs != Needs::nothing && protocol != Protocol::simple) return "in a switch";
  if (needs != Needs::nothing && has_network) return "in switches, with a network between the ranks";
  if (protocol != Protocol::simple && has_network) return "over the network";
  // PCIe may split the 128 bytes that LL128 needs whole, and the runtime cannot tell it from NVLink.
  const bool on_one_gpu = fabric.ranks() == 1 || share_a_device(fabric.seats());
  return protocol == Protocol::ll128 && !on_one_gpu ? "between separate GPUs" : "";
}

Constraints within_the_runtime(const Fabric& fabric, Constraints constraints) {
  if (const std::optional<Protocol> protocol = constraints.protocol) {
    const std::string_view objection = runtime_objection(fabric, *protocol, constraints.algorithm);
    if (!objection.empty()) throw InputError("{} cannot run {}", name_of(*protocol), objection);
  }
  if (!runtime_objection(fabric, Protocol::ll, nullptr).empty()) constraints.protocol = Protocol::simple;
  return constraints;
}

Fabric planning_fabric(Topology built_in, Placement seats, bool has_multicast) {
  built_in.gpus_per_node = built_in.nics_per_node = std::ranges::max(seats, {}, &Seat::gpu).gpu + 1;
  if (has_multicast) built_in.nvlink->reduces = true;
  if (seats.back().node == 0) built_in.network.reset();
  return {std::move(built_in), std::move(seats)};
}

}  // namespace tutti
