#include "runtime/parcels.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/error.hpp"

namespace tutti {
namespace {

constexpr Bytes shortest_part = 32 << 10;

std::pair<int, bool> lane_of(const kernels::Parcel& parcel) {
  return {parcel.peer, parcel.sends};
}

Batch assign_blocks(std::vector<kernels::Parcel> parcels, std::uint32_t most_blocks) {
  std::ranges::stable_sort(parcels, {}, lane_of);
  std::uint32_t wanted = 0;
  for (auto first = parcels.begin(); first != parcels.end();) {
    const auto end = std::ranges::upper_bound(first, parcels.end(), lane_of(*first), {}, lane_of);
    std::uint32_t widest = 0;
    for (; first != end; ++first) {
      first->first_block = static_cast<std::uint16_t>(wanted % most_blocks);
      widest = std::max<std::uint32_t>(widest, first->parts);
    }
    wanted += widest;
  }
  return {std::move(parcels), std::min(wanted, most_blocks)};
}

// Both ends give a transfer the same turn, and every rank takes the turns in order. So whichever unfinished turn is
// the earliest, all its transfers are running.
std::vector<Batch> divide(const std::vector<kernels::Parcel>& parcels, const kernels::Site& site,
                          std::uint32_t most_blocks) {
  std::map<std::pair<int, bool>, int> counts;
  std::map<std::pair<int, std::uint32_t>, std::vector<kernels::Parcel>> turns;
  for (const kernels::Parcel& parcel : parcels) {
    const std::uint32_t distance =
        (site.ranks + (parcel.sends ? parcel.peer - site.rank : site.rank - parcel.peer)) % site.ranks;
    turns[{counts[lane_of(parcel)]++, distance}].push_back(parcel);
  }
  std::vector<Batch> batches;
  std::vector<kernels::Parcel> taken;
  for (const auto& turn : turns) {
    if (taken.size() + turn.second.size() > kernels::max_parcels)
      batches.push_back(assign_blocks(std::exchange(taken, {}), most_blocks));
    taken.insert(taken.end(), turn.second.begin(), turn.second.end());
  }
  batches.push_back(assign_blocks(std::move(taken), most_blocks));
  return batches;
}

}  // namespace

std::vector<Batch> pack_parcels(std::span<const Transfer> transfers, const kernels::Site& site,
                                std::uint32_t most_blocks) {
  std::vector<kernels::Parcel> parcels;
  int unmatched = 0;
  for (const Transfer& transfer : transfers) {
    if (transfer.bytes == 0) continue;
    if (transfer.peer == static_cast<int>(site.rank)) unmatched += transfer.sends ? 1 : -1;
    parcels.push_back(
        {.buffer = static_cast<std::byte*>(transfer.buffer),
         .bytes = transfer.bytes,
         .peer = static_cast<std::uint16_t>(transfer.peer),
         .first_block = 0,
         .parts = static_cast<std::uint8_t>(std::clamp<Bytes>(transfer.bytes / shortest_part, 1, site.fifos.count)),
         .sends = transfer.sends});
  }
  if (unmatched != 0) {
    throw RuntimeError(ncclInvalidUsage,
                       "rank {} needs a receive from itself for each send to itself, in the same group", site.rank);
  }
  if (parcels.empty()) return {};
  if (parcels.size() > kernels::max_parcels) return divide(parcels, site, most_blocks);
  return {assign_blocks(std::move(parcels), most_blocks)};
}

std::vector<Transfer> transfers_of(const Request& request, int rank, int ranks) {
  const Call& call = request.call;
  const Bytes bytes = call.count_bytes();
  const auto blocks = static_cast<int>(call.output_bytes(ranks) / bytes);
  auto* input = const_cast<std::byte*>(static_cast<const std::byte*>(request.input));
  if (call.collective == Collective::all_to_all && request.input == request.output) {
    throw RuntimeError(ncclInvalidUsage, "all_to_all cannot work in place at {} ranks", ranks);
  }
  std::vector<Transfer> transfers;
  for (int peer = 0; peer < ranks; ++peer) {
    const int block = blocks > 1 ? rank : 0;
    if (!call.has_output(peer) || call.source_of(peer, block, ranks) != rank) continue;
    transfers.push_back(
        {true, peer, input + (input_is_per_rank(call.collective) ? peer * bytes : 0), bytes, request.stream});
  }
  for (int block = 0; call.has_output(rank) && block < blocks; ++block) {
    transfers.push_back({false, call.source_of(rank, block, ranks),
                         static_cast<std::byte*>(request.output) + block * bytes, bytes, request.stream});
  }
  return transfers;
}

}  // namespace tutti
