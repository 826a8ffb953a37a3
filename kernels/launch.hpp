#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/mailbox.hpp"

// The memory that the runtime and the kernels share.
namespace tutti::kernels {

inline constexpr std::uint32_t max_peers = 96;  ///< Of one channel.
inline constexpr std::uint32_t max_moving_threads = 512;
inline constexpr std::uint32_t helper_threads = 64;
inline constexpr std::uint32_t max_wave_ports = 3 * max_peers;
inline constexpr std::uint32_t cached_program_bytes = 12 << 10;  ///< A longer program is read where it lies.

/// The unit of every access to data.
struct alignas(16) Vector {
  std::uint32_t word[4];
};

/// An encoded program is this, then its ports, then its waves. With more than `max_peers` ranks, ports name their
/// peers by their places in a list of ranks, which follows the waves.
struct alignas(8) ProgramHeader {
  std::uint32_t listed_peers;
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

/// A rank's own notes on one FIFO each way. They are in memory, not in launch parameters, so that graphs can replay.
struct alignas(32) Counters {
  std::uint32_t messages[2];  ///< Sent, then received.
  std::uint32_t consumed;     ///< By the peer, when last seen.
  std::uint64_t bytes_sent;
};

/// Each rank has an inbox in its own memory, which starts with this, zeroed like the rest.
struct alignas(128) InboxHeader {
  Disagreement disagreement;
};

/// What every kernel knows of its rank.
struct Site {
  InboxHeader* header;
  InboxHeader* const* headers;  ///< Those of all the ranks whose memory it can write, then null.
  Status* status;
  const Mailboxes* mailboxes;  ///< For each rank.
  Counters* counters;          ///< [fifo][rank]
  FifoSet fifos;
  std::uint32_t rank;
  std::uint32_t ranks;

  [[nodiscard]] TUTTI_ANYWHERE Counters& counters_of(std::uint32_t fifo, std::uint32_t peer) const {
    return counters[fifo * ranks + peer];
  }
  [[nodiscard]] TUTTI_ANYWHERE Signals* signals_in(std::byte* mailbox, std::uint32_t fifo) const {
    return reinterpret_cast<Signals*>(mailbox + fifos.signals) + fifo;
  }
  [[nodiscard]] TUTTI_ANYWHERE std::byte* slot_in(std::byte* mailbox, std::uint32_t slot) const {
    return mailbox + fifos.slots + std::uint64_t{slot} * fifos.slot_bytes;
  }
};

/// What is done to a rank's input before it is reduced.
enum class Scaling : std::uint8_t { none, divided, multiplied };

/// One rank's part in one collective.
struct Launch {
  Site site;
  const std::byte* input;
  std::byte* output;
  std::byte* scratch;      ///< byte[channel][scratch_bytes]
  const Vector* programs;  ///< Channel c runs program c % variants.
  Slicing slicing;
  std::uint64_t factor;             ///< The bits of one element,
  const std::byte* factor_address;  ///< unless it lies here.
  std::uint32_t scratch_bytes;
  std::uint32_t part_bytes;  ///< One slice on the wire.
  std::uint32_t program_vectors;
  std::uint32_t variants;
  std::uint32_t signature;  ///< Equal on ranks that agree about the call.
  ReduceOp op;
  Scaling scaling;
};

/// One send or receive. It is cut into `parts`, each with a FIFO and a thread block.
struct Parcel {
  std::byte* buffer;
  std::uint64_t bytes;
  std::uint16_t peer;
  std::uint16_t first_block;  ///< Equal for parcels that share FIFOs.
  std::uint8_t parts;
  bool sends;
};

/// As many as fit in a kernel's parameters.
inline constexpr std::uint32_t max_parcels = 160;
/// Fewer parameters launch sooner.
inline constexpr std::uint32_t few_parcels = 16;

/// One rank's sends and receives. Those with one peer and direction lie together, in order.
template <std::uint32_t Capacity>
struct Exchange {
  Site site;
  std::uint32_t count;
  Parcel parcels[Capacity];
};

}  // namespace tutti::kernels
