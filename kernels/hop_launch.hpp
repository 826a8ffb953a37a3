#pragma once

#include "kernels/line_launch.hpp"

// Most small calls have one shape: a rank sends blocks of its input straight to others, and copies or reduces those
// that arrive. Such a hop needs no program. On the wire it is a LineLaunch of LL like any other, of one phase.
namespace tutti::kernels {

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
