#pragma once

#include <array>

#include "kernels/line_launch.hpp"
#include "models/library_costs.hpp"
#include "runtime/roster.hpp"

namespace tutti {

/// The FIFOs of each protocol, by its number, and then those of sends and receives.
inline constexpr std::size_t fifo_set_count = protocol_count + 1;
inline constexpr std::size_t parcel_fifos = protocol_count;

/// Offsets in a mailbox and in an inbox. They are the same on all ranks of an island.
///
///   mailbox │ probe │ FIFOs of Simple and of parcels │ lines of parcels │ rings of LL and LL128 │
///   inbox   │ header │ a mailbox from each neighbour │ counters, scratch, tables │
struct InboxLayout {
  InboxLayout(const Roster& roster, const LibraryCosts& library);

  [[nodiscard]] kernels::Rings rings_in(std::byte* inbox, Protocol protocol) const;

  std::uint32_t most_blocks = 1;  ///< Of one kernel. The host has only one.
  std::array<kernels::FifoSet, fifo_set_count> fifos{};
  kernels::FifoSet parcel_lines{};
  std::uint32_t ring_units = 0;
  Bytes proxied_bytes = 0;  ///< The start of a mailbox, which is all that the network carries.
  Bytes mailbox_bytes = 0;

  Bytes mailboxes = 0;
  std::array<Bytes, fifo_set_count> counters{};
  std::array<Bytes, protocol_count> scratch{};
  std::array<std::uint32_t, protocol_count> scratch_bytes{};
  std::array<Bytes, protocol_count> ring_positions{};
  std::array<Bytes, protocol_count> ring_notes{};
  Bytes window_table = 0;
  Bytes mailbox_table = 0;
  Bytes header_table = 0;
  Bytes bytes = 0;
};

}  // namespace tutti
