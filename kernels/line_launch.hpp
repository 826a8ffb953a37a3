#pragma once

#include "kernels/launch.hpp"

// What the runtime and the kernels of the low-latency protocols share.
namespace tutti::kernels {

/// What the host's kernels remember of a rank's peers.
struct RingNotes {
  std::uint32_t published;  ///< The position that peers were last told of.
  std::uint32_t consumed;   ///< By every peer, when last seen.
};

/// Where the calls so far have left a rank. It is in memory so that graphs can replay.
struct alignas(8) RingPosition {
  std::uint32_t units;
  std::uint32_t history;  ///< The sum of their signatures. Flags carry it, and so expose a call that nobody read.
};

struct Rings {
  RingPosition* position;  ///< A copy for each thread block.
  RingNotes* notes;
  std::uint32_t units;  ///< Of each ring; a power of two.
  std::uint32_t copies;

  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t slack() const { return slack_of(units); }
  [[nodiscard]] TUTTI_ANYWHERE constexpr std::uint32_t longest_phase() const { return longest_phase_of(units); }
};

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

/// One collective with any program. Its pieces are the slices of its channels, in the order of their offsets.
struct LineLaunch {
  Site site;
  Rings rings;
  const std::byte* input;
  std::byte* output;
  std::byte* scratch;  ///< byte[thread block][scratch_bytes]
  const LineWave* programs;
  Slicing slicing;
  Arithmetic arithmetic;
  std::uint32_t scratch_bytes;
  std::uint32_t signature;
  std::uint32_t pieces;
  std::uint32_t phase_pieces;
  std::uint32_t part_units;
  std::uint32_t piece_units;  ///< What a piece takes of every ring.
  std::uint32_t program_vectors;
  std::uint32_t variants;
};

}  // namespace tutti::kernels
