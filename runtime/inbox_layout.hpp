#pragma once

#include <array>

#include "kernels/launch.hpp"
#include "models/topology.hpp"

namespace tutti {

/// Offsets in an inbox. All but `bytes` are the same on every rank.
///
///   │ header │ scratch, controls and slots of each protocol │ addresses of all inboxes │ programs │
struct InboxLayout {
  InboxLayout(const LibraryCosts& library, int ranks, Bytes program_bytes);

  [[nodiscard]] const kernels::InboxRegion& region(Protocol protocol) const {
    return regions.at(static_cast<std::size_t>(protocol));
  }

  std::array<kernels::InboxRegion, protocol_count> regions{};
  Bytes addresses = 0;  ///< Peers use only what lies before this.
  Bytes programs = 0;
  Bytes bytes = sizeof(kernels::InboxHeader);
};

}  // namespace tutti
