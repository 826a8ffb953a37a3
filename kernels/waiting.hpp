#pragma once

#include "kernels/platform.hpp"

// How kernels signal and wait, and how a wait ends when a communicator fails.
namespace tutti::kernels {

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

TUTTI_OUTLINE bool must_give_up(const InboxHeader* header, Status* status, std::uint32_t call, bool has_waited_long) {
  if (has_waited_long) store_flag(&status->waiting, call);
  if (!relay_disagreement(header, status) && load_flag(&status->abort) == 0) return false;
  if (load_flag(&status->cut_short) == 0) store_flag(&status->cut_short, call);
  return true;
}
TUTTI_INLINE bool must_give_up(const Site& site, std::uint32_t polls) {
  return must_give_up(site.header, site.status, site.call, polls > polls_in_a_long_wait);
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
struct NoOddPeer {
  TUTTI_INLINE std::int32_t operator()() const { return -1; }
};

/// Polls until `ready()`. Now and then it asks `odd_peer()` for a peer whose flag belongs to another call (or -1),
/// and returns false if the communicator has failed or been aborted. `together` makes that verdict that of all
/// threads that poll as one.
template <class Ready, class OddPeer = NoOddPeer, class Together = Alone>
TUTTI_INLINE bool wait_until(const Site& site, Ready ready, OddPeer odd_peer = {}, Together together = {}) {
  for (std::uint32_t polls = 1; __builtin_expect(!ready(), 0); ++polls) {
    pause(polls);
    if (polls % polls_between_checks != 0) continue;
    if (const std::int32_t peer = odd_peer(); peer >= 0) {
      report_disagreement(site.headers, Disagreement::between(site.rank, static_cast<std::uint32_t>(peer)));
    }
    if (together(must_give_up(site, polls))) return false;
  }
  return true;
}

/// Every thread of a kernel ends with this. `finished`, unless it is null, counts the blocks that have.
TUTTI_INLINE void finish_block(std::uint64_t* finished) {
  if (finished == nullptr) return;
  barrier();
  if (thread_index() == 0) count_block(finished);
}

}  // namespace tutti::kernels
