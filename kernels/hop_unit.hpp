#pragma once

#include "kernels/gather.hpp"
#include "kernels/hop_launch.hpp"
#include "kernels/phase.hpp"
#include "kernels/ragged.hpp"

namespace tutti::kernels {

/// One unit of a hop, for all ranks. The same thread takes each of its three stages, so it works in place.
class HopUnit {
 public:
  /// `rings` has each rank's two rings, and `position` is that of the phase.
  TUTTI_INLINE HopUnit(const Site& site, const Mailboxes* rings, std::uint32_t ring_units, const HopCall& call,
                       RingPosition position, std::uint32_t item)
      : site_(site), rings_(rings), call_(call), shape_(call.shape), ring_mask_(ring_units - 1) {
    const std::uint32_t piece = item / call.part_units;
    const std::uint32_t unit = item - piece * call.part_units;
    const std::uint32_t start = position.units + call.first_unit + piece * call.part_units * shape_.hops();
    at_ = Format::offset_of(unit) < call.piece_bytes ? piece * call.piece_bytes + Format::offset_of(unit)
                                                     : call.block_bytes;
    in_ring_ = start + unit;
    flags_ = flags_at(start, ring_units, position.history + call.signature);
  }

  [[nodiscard]] TUTTI_INLINE bool is_empty() const { return at_ >= call_.block_bytes; }

  TUTTI_INLINE void send() const {
    const Range peers = HopShape::range_of(shape_.sends_to, site_.ranks);
    if (!shape_.input_has_blocks) {
      if (peers.first == peers.end && !shape_.keeps_own) return;
      const Vector vector = contribution_of(load(0), call_.arithmetic);
      send_to(peers, 0, vector);
      if (shape_.keeps_own) store(site_.rank, vector);
      return;
    }
    TUTTI_ROLLED
    for (std::uint32_t first = peers.first; first < peers.end; first += copy_width) {
      Vector vectors[copy_width] = {};
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < copy_width; ++i) {
        if (first + i < peers.end) vectors[i] = load(first + i);
      }
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < copy_width; ++i) {
        const std::uint32_t peer = first + i;
        if (peer >= peers.end || left_of(peer) == 0) break;
        if (peer != site_.rank) {
          Format::store(rings_[peer].outgoing, in_ring_ & ring_mask_, contribution_of(vectors[i], call_.arithmetic),
                        flags_);
        } else if (shape_.keeps_own) {
          store(peer, vectors[i]);
        }
      }
    }
  }

  // These two return false if this thread gave up waiting.

  TUTTI_INLINE bool reduce() const {
    if (shape_.kind == HopShape::copies || left_of(site_.rank) == 0) return true;
    Vector vector = contribution_of(load(site_.rank), call_.arithmetic);
    if (!gather_and_reduce<Format, 8>(site_, Sources{rings_, in_ring_ & ring_mask_}, {0, site_.ranks, true}, site_.rank,
                                      flags_, call_.arithmetic, vector)) {
      return false;
    }
    if (shape_.kind == HopShape::reduces_and_shares) send_to({0, site_.ranks}, call_.part_units, vector);
    store(site_.rank, vector);
    return true;
  }

  TUTTI_INLINE bool copy_arrivals() const {
    if (shape_.kind == HopShape::reduces) return true;
    Range peers = HopShape::range_of(shape_.receives_from, site_.ranks);
    while (peers.end > peers.first && left_of(peers.end - 1) == 0) --peers.end;
    const Sources sources{rings_, (in_ring_ + (shape_.hops() - 1) * call_.part_units) & ring_mask_};
    TUTTI_ROLLED
    for (std::uint32_t first = peers.first; first < peers.end; first += copy_width) {
      Vector vectors[copy_width];
      if (!gather<Format, copy_width>(site_, sources, first, peers.end, site_.rank, flags_, vectors)) return false;
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < copy_width; ++i) {
        if (first + i < peers.end && first + i != site_.rank) store(first + i, vectors[i]);
      }
    }
    return true;
  }

 private:
  using Format = Lines<Protocol::ll>;
  using Range = HopShape::Range;
  static constexpr std::uint32_t copy_width = 4;

  struct Sources {
    const Mailboxes* rings;
    std::uint32_t in_ring;

    TUTTI_INLINE Format::Unit load(std::uint32_t peer) const { return Format::load(rings[peer].incoming, in_ring); }
    TUTTI_INLINE static std::uint32_t rank(std::uint32_t peer) { return peer; }
  };

  /// From this unit to the end of a rank's block.
  TUTTI_INLINE std::uint32_t left_of(std::uint32_t rank) const {
    const std::uint32_t bytes = call_.bytes_of(rank);
    return at_ < bytes ? bytes - at_ : 0;
  }
  TUTTI_INLINE Vector load(std::uint32_t rank) const { return load_ragged(call_.input_for(rank) + at_, left_of(rank)); }
  TUTTI_INLINE void store(std::uint32_t rank, Vector vector) const {
    store_ragged(call_.output_for(rank) + at_, left_of(rank), vector);
  }

  TUTTI_INLINE void send_to(Range peers, std::uint32_t part, Vector vector) const {
    for (std::uint32_t peer = peers.first; peer < peers.end; ++peer) {
      if (peer != site_.rank) Format::store(rings_[peer].outgoing, (in_ring_ + part) & ring_mask_, vector, flags_);
    }
  }

  const Site& site_;
  const Mailboxes* rings_;
  const HopCall& call_;
  HopShape shape_;
  std::uint32_t ring_mask_;
  std::uint32_t at_;
  std::uint32_t in_ring_;
  Flags flags_;
};

}  // namespace tutti::kernels
