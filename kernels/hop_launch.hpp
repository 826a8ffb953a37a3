#pragma once

#include "kernels/line_launch.hpp"

// Most small calls have one shape: a rank sends blocks of its input straight to others, and copies or reduces those
// that arrive. Such a hop needs no program. On the wire it is a LineLaunch of LL like any other, of one phase.
namespace tutti::kernels {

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

struct HopCall {
  const std::byte* input;
  std::byte* output;
  Arithmetic arithmetic;
  std::uint32_t total_bytes;  ///< Blocks that would end past it are shorter.
  std::uint32_t block_bytes;
  std::uint32_t piece_bytes;
  std::uint32_t part_units;
  std::uint32_t signature;  ///< Plus those of the kernel's earlier calls.
  // Within its phase, where it lies in the rings and among the threads.
  std::uint32_t first_unit;
  std::uint32_t end_unit;
  std::uint32_t first_item;
  std::uint32_t end_item;
  HopShape shape;
  // Of the phase that it begins.
  std::uint8_t phase_calls;
  bool phase_depends : 1;  ///< On earlier ones.
  bool phase_reduces : 1;
  bool phase_copies : 1;

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t bytes_of(std::uint32_t rank) const {
    const std::uint32_t start = rank * block_bytes;
    return start >= total_bytes ? 0 : total_bytes - start < block_bytes ? total_bytes - start : block_bytes;
  }
  [[nodiscard]] TUTTI_ANYWHERE constexpr const std::byte* input_for(std::uint32_t rank) const {
    return input + (shape.input_has_blocks ? rank * block_bytes : 0);
  }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::byte* output_for(std::uint32_t rank) const {
    return output + (shape.output_has_blocks ? rank * block_bytes : 0);
  }
};

inline constexpr std::uint32_t few_hop_calls = 4;
inline constexpr std::uint32_t max_hop_calls = 128;
/// As many as fit in 4 KiB, where a kernel's parameters may take no more.
inline constexpr std::uint32_t classic_hop_calls = 44;

/// Calls that one kernel runs, with a thread for each unit. Those of one phase must not depend on each other.
template <std::uint32_t Capacity>
struct HopGroup {
  Site site;
  Rings rings;
  std::uint32_t count;
  HopCall calls[Capacity];
};

inline constexpr std::uint32_t max_lone_hop_ranks = 8;
inline constexpr std::uint32_t max_lone_hop_threads = 1024;

/// What a rank exchanges with one rank, or keeps for itself. Either buffer may be null.
struct HopRow {
  const std::byte* from;
  std::byte* to;
  Mailboxes boxes;
  std::uint32_t bytes;
};

/// One call, with a thread block for each piece, and in it a row of threads for each rank.
struct LoneHop {
  Site site;
  Rings rings;
  Arithmetic arithmetic;
  std::uint32_t own_bytes;  ///< Of each block that arrives first.
  std::uint32_t piece_bytes;
  std::uint32_t piece_units;
  std::uint32_t row_threads;     ///< Whole warps.
  std::uint32_t row_reciprocal;  ///< 2^20 over that, rounded up.
  std::uint32_t signature;
  HopShape::Kind kind;
  HopRow rows[max_lone_hop_ranks];
};

}  // namespace tutti::kernels
