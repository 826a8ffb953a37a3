#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/wave.hpp"

// Two ranks talk through two mailboxes, one for each way. A rank only reads its incoming one and only writes its
// outgoing one, which may be the peer's memory, shared host memory, or a copy that a proxy forwards.
namespace tutti::kernels {

inline constexpr std::uint32_t simple_slots = fifo_slots(Protocol::simple);

/// Where a rank's buffers lie. Each word has a stamp above `offer_bits` of content, so they may arrive in any order.
struct Offer {
  std::uint64_t input;
  std::uint64_t output;
  std::uint64_t terms;  ///< The two windows, above the call's signature.
};
inline constexpr std::uint32_t offer_bits = 48;

/// The flags of one FIFO of a mailbox. All are zero at first.
struct Signals {
  /// For each slot, (the message's number + 1) << 32 | the call's signature, released after its data.
  alignas(64) std::uint64_t arrived[simple_slots];
  /// How much of each slot that message fills, written before `arrived`.
  std::uint32_t length[simple_slots];
  /// How much the writer of this mailbox has taken from the same FIFO of the other one.
  alignas(64) std::uint32_t consumed;
  /// Tells whether the writer may be using the reader's buffers.
  alignas(64) std::uint64_t visit;
  Offer offers[2];
};

/// Where a set of FIFOs lies in every mailbox.
struct FifoSet {
  std::uint64_t signals;  ///< Signals[count]
  std::uint64_t slots;    ///< byte[count][simple_slots][slot_bytes], or one ring of lines, of `slot_bytes`.
  std::uint32_t slot_bytes;
  std::uint32_t count;
};

/// One peer's mailboxes, as this rank addresses them.
struct alignas(16) Mailboxes {
  std::byte* incoming;
  std::byte* outgoing;
};

}  // namespace tutti::kernels
