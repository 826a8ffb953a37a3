#pragma once

#include "kernels/platform.hpp"

namespace tutti::kernels {

/// A port of the current wave, resolved to memory.
struct alignas(8) Endpoint {
  std::byte* address;
  std::uint32_t message;  ///< How many messages its connection carried before this one.
  std::uint32_t bytes;
  std::int16_t peer;  ///< As its port names it.
  std::uint16_t rank;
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

/// Tells every rank that it can reach, and so ends their waits.
TUTTI_OUTLINE void report_disagreement(InboxHeader* const* headers, Disagreement disagreement) {
  for (; *headers != nullptr; ++headers) store_flag(&(*headers)->disagreement.code, disagreement.code);
}

/// Passes on to the host what any rank has reported.
TUTTI_INLINE bool relay_disagreement(const InboxHeader* header, Status* status) {
  const std::uint32_t code = load_flag(&header->disagreement.code);
  if (code != 0) store_flag(&status->disagreement.code, code);
  return code != 0;
}

TUTTI_OUTLINE bool must_give_up(const InboxHeader* header, Status* status) {
  return relay_disagreement(header, status) || load_flag(&status->abort) != 0;
}

TUTTI_INLINE std::uint64_t arrival_flag(std::uint32_t message, std::uint32_t signature) {
  return std::uint64_t{message + 1} << 32 | signature;
}

/// Follows all that the block wrote before its last barrier.
TUTTI_INLINE void announce(Signals& remote, std::uint32_t message, std::uint32_t length, std::uint32_t signature) {
  remote.length[message % simple_slots] = length;
  store_release(&remote.arrived[message % simple_slots], arrival_flag(message, signature));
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
      report_disagreement(launch.site.headers,
                          Disagreement::between(launch.site.rank, static_cast<std::uint32_t>(peer)));
    }
    if (together(must_give_up(launch.site.header, launch.site.status))) return false;
  }
  return true;
}

}  // namespace tutti::kernels
