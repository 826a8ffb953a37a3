#include "runtime/local_fabric.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/wave.hpp"
#include "models/names.hpp"
#include "runtime/error.hpp"

namespace tutti {
namespace {

constexpr Bytes fifo_budget = 128 << 20;  // For each protocol of each rank.
constexpr Bytes windows_in_cache = 6;     // A channel's slots, with room for the data that streams past them.

}  // namespace

Fabric local_fabric(std::span<const DeviceInfo> devices, int channel_limit) {
  Topology topology = parse_topology("runtime", blank_settings(), flattened_settings(devices.front().kind));
  LibraryCosts& library = topology.library;
  library.max_channels = std::min(library.max_channels, channel_limit);

  Placement seats;
  Bytes cache_share = UINT64_MAX;
  for (const DeviceInfo& device : devices) {
    const auto first_user = std::ranges::find(devices, device.uuid, &DeviceInfo::uuid) - devices.begin();
    seats.push_back({0, 0, static_cast<int>(first_user)});
    // Blocks wait for each other, so those of all the ranks on a GPU must be resident at once.
    const auto sharers = static_cast<int>(std::ranges::count(devices, device.uuid, &DeviceInfo::uuid));
    if (sharers > device.resident_blocks) {
      throw RuntimeError(ncclInvalidUsage, "{} ranks share a GPU that runs {} at most", sharers,
                         device.resident_blocks);
    }
    library.max_channels = std::min(library.max_channels, device.resident_blocks / sharers);
    cache_share = std::min(cache_share, device.cache_bytes / sharers);
  }
  topology.gpus_per_node = static_cast<int>(devices.size());

  const Bytes shortest_slice = 128 * std::max<Bytes>(8, devices.size());  // A message may have a part for each rank.
  for (const Protocol protocol : every<Protocol>()) {
    ProtocolCosts& costs = library.protocols.at(static_cast<std::size_t>(protocol));
    const Bytes slots = devices.size() * library.max_channels * fifo_slots(protocol);
    const auto at_most = [&](Bytes wanted, Bytes room) {
      return std::max(shortest_slice, std::min(wanted, std::bit_floor(room)));
    };
    costs.window = at_most(costs.window, cache_share / library.max_channels / windows_in_cache);
    costs.slice = at_most(std::min(costs.slice, costs.window), fifo_budget / slots / (frame_of(protocol).wire / 128));
  }
  return {std::move(topology), std::move(seats)};
}

}  // namespace tutti
