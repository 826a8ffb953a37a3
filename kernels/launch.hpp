#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/wave.hpp"

// The memory that the runtime and the kernels share.
namespace tutti::kernels {

inline constexpr int max_ranks = 96;
inline constexpr std::uint32_t max_moving_threads = 512;
inline constexpr std::uint32_t helper_threads = 64;
inline constexpr std::uint32_t max_wave_ports = 3 * max_ranks;
inline constexpr std::uint32_t max_program_bytes = 12 << 10;

/// The unit of every access to data.
struct alignas(16) Vector {
  std::uint32_t word[4];
};

/// An encoded program is this, then its ports, then its waves.
struct ProgramHeader {
  std::uint32_t ports;
  std::uint32_t waves;
};

/// Two ranks that found themselves in different calls. Zero means that there are none.
struct Disagreement {
  std::uint32_t code;

  TUTTI_ANYWHERE static constexpr Disagreement between(std::uint32_t rank, std::uint32_t peer) {
    return {(rank + 1) << 16 | peer};
  }
  [[nodiscard]] constexpr std::uint32_t rank() const { return (code >> 16) - 1; }
  [[nodiscard]] constexpr std::uint32_t peer() const { return code & 0xffff; }
};

/// In host memory, where a waiting kernel and its owner can both see it.
struct Status {
  std::uint32_t abort;
  Disagreement disagreement;
};

/// A rank's end of its connection with one peer, on one channel and protocol.
struct Control {
  alignas(64) std::uint64_t arrived[fifo_slots(Protocol::simple)];  ///< The peer's flag for each slot that it filled.
  alignas(64) std::uint32_t consumed;                               ///< How many of our messages the peer has read.
  /// Sent, then received. They are in memory, not in launch parameters, so that graphs can replay.
  alignas(64) std::uint32_t messages[2];
  std::uint64_t bytes_sent;
};

/// Each rank has an inbox, which it polls and its peers write. It starts with this, zeroed like the rest.
struct alignas(128) InboxHeader {
  Disagreement disagreement;
};

/// Where one protocol's connections lie in every inbox.
struct InboxRegion {
  std::uint64_t controls;  ///< Control[channel][peer]
  std::uint64_t slots;     ///< byte[channel][peer][slot][slot_bytes]
  std::uint64_t scratch;   ///< byte[channel][scratch_bytes]
  std::uint32_t slot_bytes;
  std::uint32_t scratch_bytes;
};

/// One rank's part in one call.
struct Launch {
  const std::byte* input;
  std::byte* output;
  std::byte* inbox;
  std::byte* const* inboxes;  ///< Of every rank, as this rank addresses them.
  const Vector* programs;     ///< Channel c runs program c % variants.
  Status* status;
  Slicing slicing;
  InboxRegion region;
  std::uint32_t part_bytes;  ///< One slice on the wire.
  std::uint32_t program_vectors;
  std::uint32_t variants;
  std::uint32_t signature;  ///< Equal on ranks that agree about the call.
  std::uint32_t rank;
  std::uint32_t ranks;
  ReduceOp op;
};

}  // namespace tutti::kernels
