#include "runtime/inbox_layout.hpp"

#include "models/names.hpp"

namespace tutti {

InboxLayout::InboxLayout(const LibraryCosts& library, int ranks, Bytes program_bytes) {
  const auto reserve = [this](Bytes size) {
    constexpr Bytes page = 4096;
    const Bytes offset = (bytes + page - 1) / page * page;
    bytes = offset + size;
    return offset;
  };
  const Bytes connections = static_cast<Bytes>(library.max_channels) * ranks;
  for (const Protocol protocol : every<Protocol>()) {
    kernels::InboxRegion& entry = regions.at(static_cast<std::size_t>(protocol));
    entry.slot_bytes = frame_of(protocol).wire_bytes(static_cast<std::uint32_t>(library.of(protocol).slice));
    entry.scratch_bytes = static_cast<std::uint32_t>(library.of(protocol).slice * scratch_slices);
    entry.scratch = reserve(Bytes{entry.scratch_bytes} * library.max_channels);
    entry.controls = reserve(connections * sizeof(kernels::Control));
    entry.slots = reserve(connections * fifo_slots(protocol) * entry.slot_bytes);
  }
  addresses = reserve(ranks * sizeof(std::byte*));
  programs = reserve(program_bytes);
}

}  // namespace tutti
