#include "runtime/hop_queue.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "algorithms/chooser.hpp"

namespace tutti {
namespace {

using kernels::HopShape;

constexpr std::uint32_t unit_bytes = sizeof(kernels::Vector);

std::uint32_t how_many(std::uint32_t length, std::uint32_t each) {
  return static_cast<std::uint32_t>(divide_up(length, each));
}

}  // namespace

HopQueue::HopQueue(Backend& backend, const Transports& transports, const kernels::Site& site,
                   const kernels::Rings& rings)
    : backend_(backend),
      transports_(transports),
      limits_(backend.limits()),
      group_(std::make_unique<kernels::HopGroup<kernels::max_hop_calls>>()) {
  group_->site = site;
  group_->rings = rings;
}

bool HopQueue::depends_on_unfinished(const Footprint& footprint) const {
  return count_ > 0 && unfinished_.conflicts_with(footprint) &&
         std::any_of(&footprints_.at(first_unfinished_), footprints_.data() + count_,
                     [&](const Footprint& earlier) { return earlier.conflicts_with(footprint); });
}

void HopQueue::add(const kernels::HopCall& call, Bytes input_bytes, Bytes output_bytes, cudaStream_t stream) {
  if (count_ == limits_.hop_calls) flush();
  if (count_ == 0) {
    stream_ = stream;
    most_items_ = 0;
  }
  const auto range_of = [](const void* start, Bytes bytes) {
    const auto address = std::bit_cast<std::uintptr_t>(start);
    return bytes == 0 ? Range{} : Range{address, address + bytes};
  };
  Footprint footprint{range_of(call.input, input_bytes), range_of(call.output, output_bytes)};
  if (const std::byte* factor = call.arithmetic.factor_address) footprint.reads.cover(range_of(factor, 1));

  const std::uint32_t full_pieces = (call.block_bytes - 1) / call.piece_bytes;
  const std::uint32_t units = (full_pieces + 1) * call.part_units * call.shape.hops();
  const std::uint32_t items =
      full_pieces * call.part_units + how_many(call.block_bytes - full_pieces * call.piece_bytes, unit_bytes);
  const bool depends = depends_on_unfinished(footprint);
  const bool joins =
      count_ > 0 && !depends && group_->calls[count_ - 1].end_unit + units <= group_->rings.longest_phase();
  if (!joins) phase_start_ = count_;
  if (depends || count_ == 0) {
    first_unfinished_ = count_;
    unfinished_ = {};
  }
  footprints_.at(count_) = footprint;
  unfinished_.reads.cover(footprint.reads);
  unfinished_.writes.cover(footprint.writes);

  kernels::HopCall& added = group_->calls[count_] = call;
  if (count_ > 0) added.signature += group_->calls[count_ - 1].signature;
  added.first_unit = joins ? group_->calls[count_ - 1].end_unit : 0;
  added.first_item = joins ? group_->calls[count_ - 1].end_item : 0;
  added.end_unit = added.first_unit + units;
  added.end_item = added.first_item + limits_.in_whole_warps(items);
  most_items_ = std::max(most_items_, added.end_item);

  kernels::HopCall& head = group_->calls[phase_start_];
  head.phase_calls = static_cast<std::uint8_t>(++count_ - phase_start_);
  if (!joins) head.phase_depends = depends;
  head.phase_reduces = (joins && head.phase_reduces) || call.shape.kind != HopShape::copies;
  head.phase_copies = (joins && head.phase_copies) || call.shape.receives_from != HopShape::nobody;
}

bool HopQueue::try_alone(const kernels::HopCall& call) {
  const kernels::Site& site = group_->site;
  const std::uint32_t pieces = how_many(call.block_bytes, call.piece_bytes);
  const std::uint32_t row_threads = limits_.in_whole_warps(call.part_units);
  if (!limits_.fit_a_lone_hop(site.ranks, call.part_units) || pieces > group_->rings.copies) {
    return false;
  }
  const HopShape shape = call.shape;
  kernels::LoneHop hop{.site = site,
                       .rings = group_->rings,
                       .arithmetic = call.arithmetic,
                       .own_bytes = call.bytes_of(site.rank),
                       .piece_bytes = call.piece_bytes,
                       .piece_units = call.part_units * shape.hops(),
                       .row_threads = row_threads,
                       .row_reciprocal = how_many(1 << 20, row_threads),
                       .signature = call.signature,
                       .kind = shape.kind,
                       .rows = {}};
  for (std::uint32_t peer = 0; peer < site.ranks; ++peer) {
    const auto takes_part = [&](std::int8_t peers) {
      return peer == site.rank ? shape.keeps_own || shape.kind != HopShape::copies
                               : HopShape::range_of(peers, site.ranks).contains(peer);
    };
    hop.rows[peer] = {takes_part(shape.sends_to) ? call.input_for(peer) : nullptr,
                      takes_part(shape.receives_from) ? call.output_for(peer) : nullptr,
                      transports_.mailboxes(static_cast<int>(peer)), call.bytes_of(peer)};
  }
  backend_.launch(hop, pieces, stream_);
  return true;
}

void HopQueue::flush() {
  group_->count = std::exchange(count_, 0);
  if (group_->count == 0 || (group_->count == 1 && try_alone(group_->calls[0]))) return;
  const std::uint32_t blocks =
      std::min(group_->rings.copies, how_many(most_items_, kernels::hop_warps_at_once * limits_.warp_width));
  backend_.launch(*group_, blocks, how_many(most_items_, blocks), stream_);
}

}  // namespace tutti
