#pragma once

#include "kernels/platform.hpp"

namespace tutti::kernels {

/// A port of the current wave, resolved to memory.
struct alignas(8) Endpoint {
  std::byte* address;
  std::uint32_t message;  ///< How many messages its connection carried before this one.
  std::uint32_t bytes;
  std::int16_t peer;
  std::uint16_t part;
  bool is_source;
  bool ends_message;

  [[nodiscard]] TUTTI_INLINE bool is_local() const { return peer < 0; }
};

/// One thread's view of the data that a wave moves.
struct Work {
  Wave wave;
  const Endpoint* endpoints;
  Threads threads;
};

/// Tells every rank, and so ends every wait.
TUTTI_OUTLINE void report_disagreement(std::byte* const* inboxes, std::uint32_t ranks, Disagreement disagreement) {
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    store_flag(&reinterpret_cast<InboxHeader*>(inboxes[rank])->disagreement.code, disagreement.code);
  }
}

/// Passes on to the host what any rank has reported.
TUTTI_INLINE bool relay_disagreement(const std::byte* inbox, Status* status) {
  const std::uint32_t code = load_flag(&reinterpret_cast<const InboxHeader*>(inbox)->disagreement.code);
  if (code != 0) store_flag(&status->disagreement.code, code);
  return code != 0;
}

TUTTI_OUTLINE bool must_give_up(const std::byte* inbox, Status* status) {
  return relay_disagreement(inbox, status) || load_flag(&status->abort) != 0;
}

struct Alone {
  TUTTI_INLINE bool operator()(bool value) const { return value; }
};

/// Polls until `ready()`. Now and then it asks `odd_peer()` for a peer whose flag belongs to another call (or -1),
/// and returns false if the communicator has failed or been aborted. `together` makes that verdict that of all
/// threads that poll as one.
template <class Ready, class OddPeer, class Together = Alone>
TUTTI_INLINE bool wait_until(const Launch& launch, Ready ready, OddPeer odd_peer, Together together = {}) {
  for (std::uint32_t polls = 1; __builtin_expect(!ready(), 0); ++polls) {
    pause(polls);
    if (polls % polls_between_checks != 0) continue;
    if (const std::int32_t peer = odd_peer(); peer >= 0) {
      report_disagreement(launch.inboxes, launch.ranks,
                          Disagreement::between(launch.rank, static_cast<std::uint32_t>(peer)));
    }
    if (together(must_give_up(launch.inbox, launch.status))) return false;
  }
  return true;
}

}  // namespace tutti::kernels
