#pragma once

#include "kernels/visit.hpp"

namespace tutti::kernels {

/// What one channel knows of a rank in a direct call.
struct Attendee {
  const Signals* own;
  Signals* remote;
  std::byte* input;
  std::byte* output;
  std::uint32_t number;

  [[nodiscard]] TUTTI_INLINE Visit visit() const { return {own, remote, number}; }
};

/// One channel of every rank meets before a direct call, to learn where the buffers are, and after it, to know that
/// they are complete and free again. All threads of the block make each call.
class Meeting {
 public:
  enum class Outcome : std::uint8_t { failed, staged, direct };

  TUTTI_INLINE Meeting(const Launch& launch, std::uint32_t channel, Attendee* attendees)
      : launch_(launch), site_(launch.site), channel_(channel), attendees_(attendees) {}

  /// Every rank hears the same offers, and so all take the same way.
  TUTTI_INLINE Outcome begin(Threads threads) const {
    const Windows windows(site_, launch_.direct.windows);
    const Offered own{windows.place_of(launch_.input, launch_.direct.input),
                      windows.place_of(launch_.output, launch_.direct.output), launch_.signature};
    bool alive = true;
    bool direct = own.input.window != no_window && own.output.window != no_window;
    for_each_peer(threads, [&](std::uint32_t peer, Attendee& attendee) {
      const Mailboxes boxes = site_.mailboxes[peer];
      attendee = {site_.signals_in(boxes.incoming, channel_), site_.signals_in(boxes.outgoing, channel_), nullptr,
                  nullptr, site_.counters_of(channel_, peer).visits++};
      attendee.visit().offer(own);
      attendee.visit().announce();
    });
    quick_fence();
    for_each_peer(threads, [&](std::uint32_t peer, Attendee& attendee) {
      Offered theirs{};
      const auto is_welcome = [&] {
        const std::uint32_t failure = load_flag(&site_.header->disagreement.code);
        return attendee.visit().find(theirs) && theirs.signature == own.signature && failure == 0;
      };
      // A peer that sends a message before it has made an offer is in another call.
      const auto odd_peer = [&] {
        const std::uint32_t message = site_.counters_of(channel_, peer).messages[1];
        const bool sends = load_acquire(&attendee.own->arrived[message % simple_slots]) >> 32 == message + 1;
        return (attendee.visit().find(theirs) ? theirs.signature != own.signature : sends)
                   ? static_cast<std::int32_t>(peer)
                   : -1;
      };
      alive = alive && wait_until(site_, is_welcome, odd_peer);
      direct = direct && theirs.input.window == own.input.window && theirs.output.window == own.output.window;
      attendee.input = windows.address_of(theirs.input, peer);
      attendee.output = windows.address_of(theirs.output, peer);
    });
    if (barrier_all(alive && direct)) return Outcome::direct;
    alive = barrier_all(alive);
    withdraw(threads);
    if (!alive) see_all_off(threads);
    return alive ? Outcome::staged : Outcome::failed;
  }

  TUTTI_INLINE void end(Threads threads, bool completed) const {
    if (!barrier_all(completed)) {
      withdraw(threads);
      return see_all_off(threads);
    }
    admit_next_kernel();
    for_each_peer(threads, [&](std::uint32_t /*peer*/, Attendee& attendee) { attendee.visit().leave(); });
    bool alive = true;
    for_each_peer(threads, [&](std::uint32_t /*peer*/, Attendee& attendee) {
      alive = alive && wait_until(site_, [&] { return attendee.visit().peer_has_left(); });
    });
    if (!alive) see_all_off(threads);
  }

 private:
  template <class Body>
  TUTTI_INLINE void for_each_peer(Threads threads, Body body) const {
    TUTTI_ROLLED
    for (std::uint32_t peer = threads.index; peer < site_.ranks; peer += threads.count) {
      if (peer != site_.rank) body(peer, attendees_[peer]);
    }
  }

  TUTTI_INLINE void withdraw(Threads threads) const {
    for_each_peer(threads, [&](std::uint32_t /*peer*/, Attendee& attendee) { attendee.visit().withdraw(); });
  }
  TUTTI_INLINE void see_all_off(Threads threads) const {
    for_each_peer(threads, [&](std::uint32_t /*peer*/, Attendee& attendee) { attendee.visit().see_off(site_); });
  }

  const Launch& launch_;
  const Site& site_;
  std::uint32_t channel_;
  Attendee* attendees_;
};

}  // namespace tutti::kernels
