#include "runtime/inbox_layout.hpp"

#include <algorithm>

#include "models/names.hpp"
#include "runtime/shared_memory.hpp"

namespace tutti {
namespace {

constexpr Bytes probe_bytes = 128;

/// Payloads, which take twice as much on the wire.
struct LineSizes {
  Bytes parcel_part;
  int parcel_parts;
};
constexpr LineSizes on_gpus{16 << 10, 8};
constexpr LineSizes on_the_host{256, 1};

class Offsets {
 public:
  explicit Offsets(Bytes first) : end_(first) {}
  Bytes reserve(Bytes size, Bytes alignment = 4096) {
    end_ = (end_ + alignment - 1) / alignment * alignment + size;
    return end_ - size;
  }
  Bytes end_on_page() { return reserve(0, page_bytes); }

 private:
  Bytes end_;
};

}  // namespace

InboxLayout::InboxLayout(const Roster& roster, const LibraryCosts& library) {
  Offsets mailbox(probe_bytes);
  const bool on_host = roster.kind() == BackendKind::host;
  most_blocks = on_host ? 1 : library.max_channels;
  const LineSizes& sizes = on_host ? on_the_host : on_gpus;
  const auto ranks = static_cast<Bytes>(roster.ranks());
  const Bytes neighbours = roster.neighbours().size();
  const auto add_fifos = [&](int count, Bytes slots, Bytes slot_bytes) {
    return kernels::FifoSet{mailbox.reserve(count * sizeof(kernels::Signals), 128),
                            mailbox.reserve(count * slots * slot_bytes), static_cast<std::uint32_t>(slot_bytes),
                            static_cast<std::uint32_t>(count)};
  };
  const Bytes slice = library.of(Protocol::simple).slice;
  fifos.at(static_cast<std::size_t>(Protocol::simple)) = add_fifos(library.max_channels, kernels::simple_slots, slice);
  // A staged send and receive each have half of the thread blocks, and a direct send all. The host has only one.
  const int sharing = !on_host && roster.shares_addresses() ? 2 : 1;
  const int parts = on_host ? 1 : std::max(1, library.max_channels * sharing / 2);
  fifos.at(parcel_fifos) = add_fifos(parts, kernels::simple_slots, slice / sharing);
  proxied_bytes = mailbox.end_on_page();

  parcel_lines = add_fifos(std::min(parts, sizes.parcel_parts), kernels::simple_slots,
                           frame_of(Protocol::ll).wire_bytes(static_cast<std::uint32_t>(sizes.parcel_part)));
  ring_units = library.ring_units;
  for (const Protocol protocol : {Protocol::ll, Protocol::ll128}) {
    fifos.at(static_cast<std::size_t>(protocol)) =
        add_fifos(1, 1, Bytes{ring_units} / kernels::frame_units * frame_of(protocol).wire);
  }
  mailbox_bytes = mailbox.end_on_page();

  Offsets inbox(sizeof(kernels::InboxHeader));
  mailboxes = inbox.reserve(neighbours * mailbox_bytes);
  for (std::size_t set = 0; set < fifo_set_count; ++set) {
    counters.at(set) = inbox.reserve(fifos.at(set).count * ranks * sizeof(kernels::Counters));
  }
  for (const Protocol protocol : every<Protocol>()) {
    const auto index = static_cast<std::size_t>(protocol);
    scratch_bytes.at(index) = static_cast<std::uint32_t>(library.of(protocol).slice * scratch_slices);
    scratch.at(index) = inbox.reserve(Bytes{scratch_bytes.at(index)} * library.max_channels);
    if (protocol == Protocol::simple) continue;
    ring_positions.at(index) = inbox.reserve(library.max_channels * sizeof(kernels::RingPosition), 128);
    ring_notes.at(index) = inbox.reserve(sizeof(kernels::RingNotes), 128);
  }
  const auto row_words = kernels::window_row_words(std::min<std::uint32_t>(roster.ranks(), kernels::max_peers));
  window_table = inbox.reserve(Bytes{kernels::window_rows} * row_words * sizeof(std::uint64_t));
  mailbox_table = inbox.reserve(ranks * sizeof(kernels::Mailboxes));
  header_table = inbox.reserve((neighbours + 1) * sizeof(kernels::InboxHeader*));
  bytes = inbox.end_on_page();
}

kernels::Rings InboxLayout::rings_in(std::byte* inbox, Protocol protocol) const {
  const auto index = static_cast<std::size_t>(protocol);
  return {reinterpret_cast<kernels::RingPosition*>(inbox + ring_positions.at(index)),
          reinterpret_cast<kernels::RingNotes*>(inbox + ring_notes.at(index)), ring_units, most_blocks};
}

}  // namespace tutti
