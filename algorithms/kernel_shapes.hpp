#pragma once

#include "algorithms/wave.hpp"

// What the kernels can run. It decides which of them a call gets, and so the simulator needs it too.
namespace tutti::kernels {

inline constexpr std::uint32_t max_peers = 96;  ///< Of one channel.
inline constexpr std::uint32_t max_wave_ports = 3 * max_peers;
inline constexpr std::uint32_t frame_units = 8;  ///< How many threads share a frame.
inline constexpr std::uint32_t max_lone_hop_ranks = 8;
inline constexpr std::uint32_t max_lone_hop_threads = 1024;
inline constexpr std::uint32_t hop_warps_at_once = 4;  ///< On a multiprocessor.

/// How far a rank may get past the position in a ring that its peers know.
TUTTI_ANYWHERE constexpr std::uint32_t slack_of(std::uint32_t ring_units) {
  return ring_units / 16;
}

/// A ring also holds three phases: one that a peer may still read, this rank's, and its next.
TUTTI_ANYWHERE constexpr std::uint32_t longest_phase_of(std::uint32_t ring_units) {
  return 5 * slack_of(ring_units);
}

/// A lone hop has a row of whole warps for each rank.
constexpr bool fits_a_lone_hop(std::uint32_t ranks, std::uint32_t part_units, std::uint32_t warp_width) {
  const std::uint32_t row_threads = (part_units + warp_width - 1) / warp_width * warp_width;
  return ranks <= max_lone_hop_ranks && ranks * row_threads <= max_lone_hop_threads;
}

/// A rank's program, where it sends blocks of its input straight to others, and copies or reduces those that arrive.
struct HopShape {
  /// What becomes of the blocks that arrive. Sharing the result with everyone takes a second hop.
  enum Kind : std::uint8_t { copies, reduces, reduces_and_shares };
  /// Besides one rank.
  enum Peers : std::int8_t { nobody = -2, everyone = -1 };

  std::int8_t sends_to = nobody;
  std::int8_t receives_from = nobody;
  Kind kind = copies;
  bool keeps_own = false;         ///< It copies its own block.
  bool input_has_blocks = false;  ///< One for each rank, or else one for all.
  bool output_has_blocks = false;

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t hops() const { return kind == reduces_and_shares ? 2 : 1; }

  /// For `everyone`, it includes the rank itself.
  struct Range {
    std::uint32_t first;
    std::uint32_t end;

    [[nodiscard]] TUTTI_ANYWHERE constexpr bool contains(std::uint32_t rank) const {
      return rank - first < end - first;
    }
  };
  TUTTI_ANYWHERE static constexpr Range range_of(std::int32_t peers, std::uint32_t ranks) {
    if (peers < 0) return {0, peers == everyone ? ranks : 0};
    return {static_cast<std::uint32_t>(peers), static_cast<std::uint32_t>(peers) + 1};
  }
};

}  // namespace tutti::kernels
