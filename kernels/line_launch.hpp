#pragma once

#include "kernels/launch.hpp"

// What the runtime and the kernels of the low-latency protocols share.
namespace tutti::kernels {

/// A program is its waves, in the order in which one slice passes them, and then its ports.
struct alignas(16) LineWave {
  std::uint32_t first_port;  ///< Counted from this wave.
  std::uint16_t lanes;
  std::uint16_t sources;
  std::uint16_t sinks;
  std::uint16_t local_at;
  bool reads_input;
  bool completes;
  bool is_last;
};

struct alignas(16) LinePort {
  std::byte* ring;      ///< Null for a local buffer.
  std::uint16_t place;  ///< How many parts its connection carries before it, for each piece.
  std::uint16_t block;
  std::int32_t peer;
};

/// One collective. Its pieces are the slices of its channels, in the order of their offsets.
struct LineCall {
  const std::byte* input;
  std::byte* output;
  const LineWave* programs;
  Slicing slicing;
  Arithmetic arithmetic;
  std::uint32_t signature;
  std::uint32_t pieces;
  std::uint32_t most_pieces;  ///< In one phase.
  std::uint32_t part_units;
  std::uint32_t piece_units;  ///< What a piece takes of every ring.
  std::uint32_t first_unit;   ///< From the start of its phase.
  std::uint32_t program_vectors;
  std::uint16_t variants;
  std::uint16_t phase_calls;  ///< How many share the phase that this one begins.
};

/// A ring holds three phases: one that a peer may still read, this rank's, and its next.
TUTTI_ANYWHERE constexpr std::uint32_t longest_phase(std::uint32_t ring_units) {
  return ring_units / (3 * frame_units) * frame_units;
}

struct Rings {
  std::uint32_t* position;  ///< A copy for each thread block.
  std::uint64_t* arrivals;  ///< Of thread blocks, between phases.
  std::uint32_t units;      ///< Of each; a power of two.
  std::uint32_t longest_phase;
  std::uint32_t copies;
};

inline constexpr std::uint32_t few_line_calls = 8;
inline constexpr std::uint32_t max_line_calls = 128;
/// As many as fit in 4 KiB, where a kernel's parameters may take no more.
inline constexpr std::uint32_t classic_line_calls = 32;

/// Collectives that one kernel runs. Those of one phase must not depend on each other.
template <std::uint32_t Capacity>
struct LineCalls {
  Site site;
  Rings rings;
  std::byte* scratch;  ///< byte[thread block][scratch_bytes]
  std::uint32_t scratch_bytes;
  std::uint32_t count;
  std::uint32_t team;  ///< How many thread blocks share a call.
  LineCall calls[Capacity];
};

inline constexpr std::uint32_t max_hop_ranks = 8;
inline constexpr std::uint32_t max_hop_threads = 1024;

/// What a rank exchanges with one rank, or keeps for itself. Either buffer may be null.
struct HopRow {
  const std::byte* from;
  std::byte* to;
  Mailboxes boxes;
  std::uint32_t bytes;
};

/// A lone call of one phase, in which each rank first sends blocks of its input straight to others. Each piece has a
/// thread block, with a row of threads for each rank. On the wire it is a LineCall like any other.
struct Hop {
  /// What becomes of the blocks that arrive. Sharing the result takes a second hop.
  enum Kind : std::uint8_t { copies, reduces, reduces_and_shares };

  Site site;
  Rings rings;
  Arithmetic arithmetic;
  std::uint32_t own_bytes;  ///< Of each block that arrives first.
  std::uint32_t piece_bytes;
  std::uint32_t piece_units;
  std::uint32_t row_shift;  ///< A row has 2 to the power of this many threads.
  std::uint32_t signature;
  Kind kind;
  HopRow rows[max_hop_ranks];
};

}  // namespace tutti::kernels
