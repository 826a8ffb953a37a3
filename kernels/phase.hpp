#pragma once

#include "kernels/line_launch.hpp"
#include "kernels/lines.hpp"
#include "kernels/small_float.hpp"

namespace tutti::kernels {

// With LL and LL128, each pair of ranks has a ring of lines each way. A call takes the same stretch of every ring, used
// or not. So one position serves them all, and it does not matter how a rank groups its calls or deals out their work.

/// The last piece to use any of a piece's lines began more than half a lap earlier, so half laps can serve as stamps.
TUTTI_INLINE Flags flags_at(std::uint32_t position, std::uint32_t ring_units, std::uint32_t signature) {
  return Flags::of(position >> (bit_width(ring_units) - 2), signature);
}

TUTTI_INLINE std::uint64_t* position_word(const Rings& rings, std::uint32_t block) {
  return reinterpret_cast<std::uint64_t*>(rings.position + block);
}
TUTTI_INLINE RingPosition load_position(const Rings& rings, std::uint32_t block) {
  return same_bits<RingPosition>(load_flag(position_word(rings, block)));
}

/// A stretch of the rings that a rank works on at once. As it begins, the rank tells its peers that all before it has
/// been read. Before it ends, the rank waits until the longest phase would fit after it.
template <Protocol Kind>
class Phase {
 public:
  TUTTI_INLINE Phase(const Rings& rings, std::uint32_t start, std::uint32_t units)
      : rings_(rings), start_(start), units_(units) {}

  TUTTI_INLINE void begin(Signals& remote) const { store_flag(&remote.consumed, start_); }

  [[nodiscard]] TUTTI_INLINE bool leaves_room(std::uint32_t consumed) const {
    return static_cast<std::int32_t>(consumed + rings_.units - ahead() - units_) >= 0;
  }

  /// Whether what it makes room for must be wiped, in every outgoing ring.
  [[nodiscard]] TUTTI_INLINE bool wipes() const {
    return ((ahead() + units_) & (wipe_period * (rings_.units / 2) - 1)) < rings_.units + units_;
  }
  TUTTI_INLINE void wipe(std::byte* ring, Threads threads) const {
    constexpr std::uint32_t unit_lines = frame_of(Kind).wire / (frame_units * sizeof(Vector));
    TUTTI_ROLLED
    for (std::uint32_t line = threads.index; line < units_ * unit_lines; line += threads.count) {
      store_line(reinterpret_cast<Vector*>(ring) + ((ahead() * unit_lines + line) & (rings_.units * unit_lines - 1)),
                 {});
    }
  }

  /// After a barrier. Each block reads a position of its own, so none has to wait for others before it changes that.
  TUTTI_INLINE void save_end(std::uint32_t history, Threads block, Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t i = block.index + threads.index * block.count; i < rings_.copies;
         i += threads.count * block.count) {
      store_flag(position_word(rings_, i), same_bits<std::uint64_t>(RingPosition{start_ + units_, history}));
    }
  }

 private:
  TUTTI_INLINE std::uint32_t ahead() const { return start_ + rings_.longest_phase(); }

  const Rings& rings_;
  std::uint32_t start_;
  std::uint32_t units_;
};

}  // namespace tutti::kernels
