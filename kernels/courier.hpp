#pragma once

#include "kernels/delivery.hpp"

// Sends and receives have no schedule: each rank may make other ones, in any order. So a thread block never waits
// for one of them. It looks at all of its own, and moves a message for each that can go on.
namespace tutti::kernels {

template <std::uint32_t Capacity>
class Courier {
 public:
  TUTTI_INLINE Courier(const Exchange<Capacity>& exchange, Threads block, Delivery* deliveries)
      : exchange_(exchange),
        site_(exchange.site),
        windows_(exchange.site, exchange.windows),
        block_(block),
        deliveries_(deliveries) {}

  TUTTI_INLINE void run() const {
    for_each_own([&](std::uint32_t index, Delivery& delivery) {
      const Parcel parcel = exchange_.parcels[index];
      delivery = Delivery(exchange_, parcel, (block_.index + block_.count - parcel.first_block) % block_.count);
    });
    await_earlier_kernels();
    if (exchange_.trim.items != nullptr) {
      for_each_own(
          [&](std::uint32_t index, Delivery& delivery) { delivery.trim(exchange_.parcels[index], exchange_.trim); });
    }
    if (thread_index() == thread_count() - 1) relay_disagreement(site_.header, site_.status);
    barrier();
    if (deliver_all()) return;
    for_each_own([&](std::uint32_t /*index*/, Delivery& delivery) { delivery.withdraw(); });
    barrier();
    for_each_own([&](std::uint32_t /*index*/, Delivery& delivery) { delivery.see_off(site_); });
  }

  /// With one short message for the block, every thread can go straight to it.
  TUTTI_INLINE void run_brief() const {
    std::uint32_t index = 0;
    while (block_.index - exchange_.parcels[index].first_block >= exchange_.parcels[index].parts) ++index;
    const Parcel parcel = exchange_.parcels[index];
    Delivery delivery(exchange_, parcel, block_.index - parcel.first_block);
    await_earlier_kernels();
    if (thread_index() == thread_count() - 1) relay_disagreement(site_.header, site_.status);
    bool alive = delivery.await_turn(site_);
    if (__builtin_expect(delivery.wipes_lines(), 0)) {
      if (!barrier_all(alive)) return;
      delivery.wipe_lines(exchange_.lines);
    }
    alive = alive && delivery.move_lines(site_, exchange_.lines);
    if (!barrier_all(alive)) return;
    admit_next_kernel();
    if (thread_index() == 0) delivery.signal();
  }

 private:
  template <class Body>
  TUTTI_INLINE void for_each_own(Body body) const {
    TUTTI_ROLLED
    for (std::uint32_t i = thread_index(); i < exchange_.count; i += thread_count()) body(i, deliveries_[i]);
  }

  TUTTI_INLINE bool is_due(std::uint32_t index) const {
    const Parcel* parcels = exchange_.parcels;
    for (std::uint32_t before = index; before-- > 0;) {
      if (parcels[before].peer != parcels[index].peer || parcels[before].sends != parcels[index].sends) break;
      if (!deliveries_[before].is_complete()) return false;
    }
    return true;
  }

  /// Returns false if the communicator has failed.
  TUTTI_INLINE bool deliver_all() const {
    for (std::uint32_t polls = 1;; ++polls) {
      bool idle = true;
      for_each_own([&](std::uint32_t index, Delivery& delivery) {
        if (!delivery.is_complete() && !delivery.has_started() && is_due(index)) delivery.start(windows_);
        if (!delivery.is_complete() && delivery.has_started() && delivery.look(site_, exchange_.lines, windows_)) {
          idle = false;
        }
      });
      idle = barrier_all(idle);
      bool alive = true;
      TUTTI_ROLLED
      for (std::uint32_t i = 0; !idle && i < exchange_.count; ++i) {
        if (deliveries_[i].wipes_lines()) deliveries_[i].wipe_lines(exchange_.lines);
        alive = deliveries_[i].move(site_, exchange_.lines) && alive;
      }
      if (!barrier_all(alive)) return false;
      bool complete = true;
      for_each_own([&](std::uint32_t /*index*/, Delivery& delivery) {
        delivery.signal();
        complete = complete && delivery.is_complete();
      });
      if (barrier_all(complete)) return true;
      if (!idle) {
        polls = 0;
        continue;
      }
      pause(polls);
      if (polls % polls_between_checks != 0) continue;
      if (!barrier_all(thread_index() != 0 || !must_give_up(site_, polls))) return false;
    }
  }

  const Exchange<Capacity>& exchange_;
  const Site& site_;
  Windows windows_;
  Threads block_;
  Delivery* deliveries_;
};

}  // namespace tutti::kernels
