#include "runtime/line_queue.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tutti {

bool LineQueue::joins_phase(const kernels::LineCall& call, const Footprint& footprint) {
  const std::uint64_t units = phase_units_ + std::uint64_t{call.pieces} * call.piece_units;
  if (count_ == 0 || units > launch_of(protocol_).rings.longest_phase) return false;
  return !phase_footprint_.conflicts_with(footprint) ||
         std::none_of(&footprints_.at(phase_start_), footprints_.data() + count_,
                      [&](const Footprint& earlier) { return earlier.conflicts_with(footprint); });
}

void LineQueue::add(Protocol protocol, const kernels::LineCall& call, const Needs& needs, cudaStream_t stream) {
  if (protocol != Protocol::ll || protocol_ != Protocol::ll || count_ == backend_.line_capacity()) flush();
  if (count_ == 0) {
    protocol_ = protocol;
    stream_ = stream;
    team_ = threads_ = widest_phase_ = 0;
  }
  const auto range_of = [](const void* start, Bytes bytes) {
    const auto address = std::bit_cast<std::uintptr_t>(start);
    return bytes == 0 ? Range{} : Range{address, address + bytes};
  };
  Footprint footprint{range_of(call.input, needs.input_bytes), range_of(call.output, needs.output_bytes)};
  if (const std::byte* factor = call.arithmetic.factor_address) footprint.reads.cover(range_of(factor, 1));

  Calls& launch = launch_of(protocol);
  if (!joins_phase(call, footprint)) {
    phase_start_ = count_;
    phase_units_ = 0;
    phase_footprint_ = {};
  }
  footprints_.at(count_) = footprint;
  phase_footprint_.reads.cover(footprint.reads);
  phase_footprint_.writes.cover(footprint.writes);
  launch.calls[count_] = call;
  launch.calls[count_++].first_unit = static_cast<std::uint32_t>(phase_units_);
  launch.calls[phase_start_].phase_calls = static_cast<std::uint16_t>(count_ - phase_start_);
  phase_units_ += std::uint64_t{call.pieces} * call.piece_units;

  team_ = std::max(team_, std::min({call.slicing.channels, call.pieces, call.most_pieces}));
  threads_ = std::max(threads_, needs.threads);
  widest_phase_ = std::max(widest_phase_, count_ - phase_start_);
}

void LineQueue::flush() {
  if (count_ == 0) return;
  Calls& launch = launch_of(protocol_);
  launch.count = std::exchange(count_, 0);
  launch.team = std::min(team_, most_blocks_);
  backend_.launch(launch, protocol_, launch.team * std::min(widest_phase_, most_blocks_ / launch.team), threads_,
                  stream_);
}

}  // namespace tutti
