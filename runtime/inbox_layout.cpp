#include "runtime/inbox_layout.hpp"

#include <algorithm>

#include "models/names.hpp"
#include "runtime/shared_memory.hpp"

namespace tutti {
namespace {

constexpr Bytes probe_bytes = 128;
constexpr int most_parcel_parts = 16;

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
  const auto add_fifos = [&](std::size_t set, int count, Protocol protocol) {
    const std::uint32_t slot_bytes =
        frame_of(protocol).wire_bytes(static_cast<std::uint32_t>(library.of(protocol).slice));
    fifos.at(set) = {mailbox.reserve(count * sizeof(kernels::Signals), 128),
                     mailbox.reserve(Bytes{slot_bytes} * count * fifo_slots(protocol)), slot_bytes,
                     static_cast<std::uint32_t>(count)};
  };
  const auto add_protocol = [&](Protocol protocol) {
    add_fifos(static_cast<std::size_t>(protocol), library.max_channels, protocol);
  };
  add_protocol(Protocol::simple);
  // A send and a receive may each have half of the thread blocks. The host has only one.
  const int parts = roster.kind() == BackendKind::host ? 1 : std::clamp(library.max_channels / 2, 1, most_parcel_parts);
  add_fifos(parcel_fifos, parts, Protocol::simple);
  proxied_bytes = mailbox.end_on_page();
  add_protocol(Protocol::ll);
  add_protocol(Protocol::ll128);
  mailbox_bytes = mailbox.end_on_page();

  Offsets inbox(sizeof(kernels::InboxHeader));
  const auto ranks = static_cast<Bytes>(roster.ranks());
  const Bytes neighbours = roster.neighbours().size();
  mailboxes = inbox.reserve(neighbours * mailbox_bytes);
  for (std::size_t set = 0; set < fifo_set_count; ++set) {
    counters.at(set) = inbox.reserve(fifos.at(set).count * ranks * sizeof(kernels::Counters));
  }
  for (const Protocol protocol : every<Protocol>()) {
    const auto index = static_cast<std::size_t>(protocol);
    scratch_bytes.at(index) = static_cast<std::uint32_t>(library.of(protocol).slice * scratch_slices);
    scratch.at(index) = inbox.reserve(Bytes{scratch_bytes.at(index)} * library.max_channels);
  }
  mailbox_table = inbox.reserve(ranks * sizeof(kernels::Mailboxes));
  header_table = inbox.reserve((neighbours + 1) * sizeof(kernels::InboxHeader*));
  bytes = inbox.end_on_page();
}

}  // namespace tutti
