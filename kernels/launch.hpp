#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/kernel_shapes.hpp"
#include "kernels/mailbox.hpp"

// The memory that the runtime and the kernels share.
namespace tutti::kernels {

inline constexpr std::uint32_t max_block_threads = 512;
inline constexpr std::uint32_t helper_threads = 64;              ///< A channel of Simple has these too.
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

/// Two ranks that found themselves in different calls, or one that gave up on a call for which it had offered its
/// buffers. Zero means that there are none.
struct Disagreement {
  static constexpr std::uint32_t nobody = 0xffff;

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
  std::uint32_t waiting;  ///< Site::call of a kernel that has waited long. The host clears it, to see if it still does.
  std::uint32_t cut_short;    ///< Likewise of the first that gave up.
  std::uint64_t token_fault;  ///< A TokenFault, or 0.
};

/// A rank's own notes on one FIFO each way. They are in memory, not in launch parameters, so that graphs can replay.
struct alignas(32) Counters {
  std::uint32_t messages[2];  ///< Sent, then received.
  std::uint32_t consumed;     ///< By the peer, when last seen.
  std::uint32_t visits;
  std::uint64_t bytes_sent;
  std::uint64_t bytes_direct;  ///< Those of them that passed no FIFO.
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
  std::uint32_t call = 1;  ///< How the host knows the call; never 0.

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

/// How a call reduces.
struct Arithmetic {
  std::uint64_t factor;             ///< The bits of one element,
  const std::byte* factor_address;  ///< unless it lies here.
  std::uint32_t ranks;
  DataType type;
  ReduceOp op;
  Scaling scaling;
};

/// How peers find a buffer: not at all, at its own address, or through a row of the table of windows.
using Window = std::uint8_t;
inline constexpr Window no_window = 0;
inline constexpr Window whole_process = 1;
inline constexpr std::uint32_t window_rows = 256;

/// A row is the length of this rank's part, or 0, and then where this rank finds each rank's part.
TUTTI_ANYWHERE constexpr std::uint32_t window_row_words(std::uint32_t ranks) {
  return ranks + 1;
}

/// A second program, whose ports are the ranks' own buffers. It runs if all ranks can reach each other's.
struct DirectLaunch {
  Slicing slicing;
  const std::uint64_t* windows;  ///< Null where the call is only staged.
  std::uint32_t first_vector;    ///< It lies behind the staged program.
  Window input;
  Window output;
};

/// One rank's part in one collective with the Simple protocol.
struct Launch {
  Site site;
  const std::byte* input;
  std::byte* output;
  std::byte* scratch;      ///< byte[channel][scratch_bytes]
  const Vector* programs;  ///< Channel c runs program c % variants.
  Slicing slicing;
  Arithmetic arithmetic;
  DirectLaunch direct;
  std::uint32_t scratch_bytes;
  std::uint32_t part_bytes;  ///< One slice on the wire.
  std::uint32_t program_vectors;
  std::uint32_t variants;
  std::uint32_t signature;  ///< Equal on ranks that agree about the call.
};

/// One send or receive. It is cut into `parts`, each with a FIFO and a thread block.
struct Parcel {
  std::byte* buffer;
  std::uint64_t bytes;
  std::uint16_t peer;
  std::uint16_t first_block;  ///< Equal for parcels that share FIFOs.
  std::uint8_t parts;
  bool sends : 1;
  bool in_lines : 1;   ///< Each part is one message with flags among its data.
  bool has_lines : 1;  ///< Whether shorter parcels to this peer are.
  Window window;       ///< Of a receive's buffer. A send with any looks for an offer of that buffer.

  /// Whole cache lines. A GPU divides short numbers much faster.
  [[nodiscard]] TUTTI_ANYWHERE std::uint64_t part_bytes() const {
    const std::uint64_t lines = (bytes + 127) / 128 + parts - 1;
    return 128 * (lines >> 32 == 0 ? static_cast<std::uint32_t>(lines) / parts : lines / parts);
  }
};

/// As many as fit in a kernel's parameters.
inline constexpr std::uint32_t max_parcels = 160;
/// Fewer parameters launch sooner.
inline constexpr std::uint32_t few_parcels = 16;

/// Cuts parcels short by numbers that only the device knows, and on which both ends must agree. Every parcel has room
/// for `capacity` items.
struct Trim {
  const std::uint32_t* const* items;  ///< [peer][receives, then sends]; null where parcels go whole.
  std::uint32_t capacity;
};

/// One rank's sends and receives. Those with one peer and direction lie together, in order.
template <std::uint32_t Capacity>
struct Exchange {
  Site site;
  FifoSet lines;  ///< More slots for the first FIFOs, whose signals they share.
  const std::uint64_t* windows;
  Trim trim;
  std::uint32_t count;
  Parcel parcels[Capacity];
};

}  // namespace tutti::kernels
