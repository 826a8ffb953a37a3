#include "runtime/parcels.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/error.hpp"

namespace tutti {
namespace {

constexpr Bytes shortest_part = 16 << 10;
constexpr Bytes shortest_part_in_lines = 4 << 10;
constexpr Bytes shortest_direct_parcel = 64 << 10;

/// Senders do the work of a direct transfer, so they lie together, and are dealt evenly to the thread blocks.
std::pair<bool, int> lane_of(const kernels::Parcel& parcel) {
  return {!parcel.sends, parcel.peer};
}

}  // namespace

Packer::Packer(const kernels::Site& site, const kernels::FifoSet& lines, Transports& transports,
               const DirectAccess& direct, std::uint32_t most_blocks)
    : transports_(transports), direct_(direct), most_blocks_(most_blocks) {
  exchange_->site = site;
  exchange_->lines = lines;
  exchange_->windows = direct.table();
}

// Both ends must agree on the parts and the form, so only the window may depend on more than the length and the pair.
kernels::Parcel Packer::parcel_of(const Transfer& transfer) const {
  const kernels::FifoSet& lines = exchange_->lines;
  const Frame frame = frame_of(Protocol::ll);
  const bool has_lines = !transports_.uses_network(transfer.peer);
  const bool in_lines =
      has_lines && transfer.bytes <= Bytes{lines.count} * lines.slot_bytes / frame.wire * frame.payload;
  const Bytes parts = in_lines ? std::clamp<Bytes>(transfer.bytes / shortest_part_in_lines, 1, lines.count)
                               : std::clamp<Bytes>(transfer.bytes / shortest_part, 1, exchange_->site.fifos.count);
  kernels::Window window = kernels::no_window;
  if (!in_lines && transfer.bytes >= shortest_direct_parcel && direct_.is_possible()) {
    window = direct_.window_of(transfer.buffer, transfer.bytes);
  }
  return {.buffer = static_cast<std::byte*>(transfer.buffer),
          .bytes = transfer.bytes,
          .peer = static_cast<std::uint16_t>(transfer.peer),
          .first_block = 0,
          .parts = static_cast<std::uint8_t>(parts),
          .sends = transfer.sends,
          .in_lines = in_lines,
          .has_lines = has_lines,
          .window = window};
}

void Packer::add(const kernels::Parcel& parcel) {
  kernels::Parcel* end = exchange_->parcels + exchange_->count++;
  kernels::Parcel* place = std::ranges::upper_bound(exchange_->parcels, end, lane_of(parcel), {}, lane_of);
  std::move_backward(place, end, end + 1);
  *place = parcel;
}

void Packer::flush(const Launch& launch) {
  const std::span parcels(exchange_->parcels, exchange_->count);
  std::uint32_t wanted = 0;
  peers_.clear();
  for (auto first = parcels.begin(); first != parcels.end();) {
    const auto end = std::ranges::upper_bound(first, parcels.end(), lane_of(*first), {}, lane_of);
    peers_.push_back(first->peer);
    std::uint32_t widest = 0;
    for (; first != end; ++first) {
      first->first_block = static_cast<std::uint16_t>(wanted % most_blocks_);
      widest = std::max<std::uint32_t>(widest, first->parts);
    }
    wanted += widest;
  }
  transports_.prepare(peers_);
  launch(*exchange_, std::min(wanted, most_blocks_));
  exchange_->count = 0;
}

// Both ends give a transfer the same turn, and every rank takes the turns in order. So whichever unfinished turn is
// the earliest, all its transfers are running.
void Packer::divide(const Launch& launch) {
  const kernels::Site& site = exchange_->site;
  std::map<std::pair<bool, int>, int> counts;
  std::map<std::pair<int, std::uint32_t>, std::vector<kernels::Parcel>> turns;
  for (const kernels::Parcel& parcel : parcels_) {
    const std::uint32_t distance =
        (site.ranks + (parcel.sends ? parcel.peer - site.rank : site.rank - parcel.peer)) % site.ranks;
    turns[{counts[lane_of(parcel)]++, distance}].push_back(parcel);
  }
  for (const auto& turn : turns) {
    if (exchange_->count + turn.second.size() > kernels::max_parcels) flush(launch);
    for (const kernels::Parcel& parcel : turn.second) add(parcel);
  }
}

void Packer::pack(std::span<const Transfer> transfers, std::uint32_t mark, kernels::Trim trim, const Launch& launch) {
  exchange_->trim = trim;
  exchange_->site.call = mark;
  const std::uint32_t rank = exchange_->site.rank;
  exchange_->count = 0;
  parcels_.clear();
  int unmatched = 0;
  for (const Transfer& transfer : transfers) {
    if (transfer.bytes == 0) continue;
    if (transfer.peer == static_cast<int>(rank)) unmatched += transfer.sends ? 1 : -1;
    parcels_.push_back(parcel_of(transfer));
  }
  if (unmatched != 0) {
    throw RuntimeError(ncclInvalidUsage,
                       "rank {} needs a receive from itself for each send to itself, in the same group", rank);
  }
  if (parcels_.empty()) return;
  if (parcels_.size() > kernels::max_parcels) {
    divide(launch);
  } else {
    for (const kernels::Parcel& parcel : parcels_) add(parcel);
  }
  flush(launch);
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
