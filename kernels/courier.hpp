#pragma once

#include "kernels/endpoint.hpp"
#include "kernels/ragged.hpp"

// Sends and receives have no schedule: each rank may make other ones, in any order. So a thread block never waits
// for one of them. It looks at all of its own, and moves a message for each that can go on.
namespace tutti::kernels {

/// One thread block's part of a parcel.
struct Delivery {
  std::byte* next;
  std::uint64_t left;
  std::byte* slots;
  const Signals* own;
  Signals* remote;
  Counters* counters;
  std::uint32_t signature;
  std::uint32_t message;
  std::uint32_t moving;  ///< The bytes that move in this round.
  std::uint16_t peer;
  bool sends;
  bool started;
  bool follows;  ///< The delivery before it has the same peer and direction.
};

template <class T>
TUTTI_INLINE void copy_bytes(std::byte* to, const std::byte* from, std::uint32_t bytes, bool sends) {
  constexpr std::uint32_t rows = 8;  // Loads in flight for each thread.
  const std::uint32_t row_bytes = thread_count() * sizeof(Vector);
  const CacheHint loads = cache_hint(sends);
  const CacheHint stores = cache_hint(!sends);
  for (std::uint32_t first = thread_index() * sizeof(Vector); first < bytes; first += rows * row_bytes) {
    Vector loaded[rows] = {};
    TUTTI_UNROLL
    for (std::uint32_t row = 0; row < rows; ++row) {
      const std::uint32_t at = first + row * row_bytes;
      if (at < bytes) loaded[row] = load_ragged<T>(from + at, bytes - at, loads);
    }
    TUTTI_UNROLL
    for (std::uint32_t row = 0; row < rows; ++row) {
      const std::uint32_t at = first + row * row_bytes;
      if (at < bytes) store_ragged<T>(to + at, bytes - at, loaded[row], stores);
    }
  }
}

class Courier {
 public:
  TUTTI_INLINE Courier(const Site& site, Delivery* deliveries) : site_(site), deliveries_(deliveries) {}

  TUTTI_INLINE void accept(std::uint32_t index, const Parcel& parcel, bool follows, Threads block) {
    const std::uint32_t part = (block.index + block.count - parcel.first_block) % block.count;
    const std::uint32_t fifo = part < parcel.parts ? part : 0;
    const std::uint64_t part_bytes = (parcel.bytes / parcel.parts + 128) / 128 * 128;
    const std::uint64_t start = least(parcel.bytes, part * part_bytes);
    const Mailboxes boxes = site_.mailboxes[parcel.peer];
    deliveries_[index] = {parcel.buffer + start,
                          least(part_bytes, parcel.bytes - start),
                          site_.slot_in(parcel.sends ? boxes.outgoing : boxes.incoming, fifo * simple_slots),
                          site_.signals_in(boxes.incoming, fifo),
                          site_.signals_in(boxes.outgoing, fifo),
                          &site_.counters_of(fifo, parcel.peer),
                          static_cast<std::uint32_t>(parcel.bytes ^ parcel.bytes >> 32),
                          0,
                          0,
                          parcel.peer,
                          parcel.sends,
                          false,
                          follows};
  }

  /// Returns whether a message can move.
  TUTTI_INLINE bool look(std::uint32_t index) {
    Delivery& delivery = deliveries_[index];
    if (delivery.left == 0 || !(delivery.started || start(index))) return false;
    if (delivery.sends) {
      if (delivery.message - load_flag(&delivery.own->consumed) >= simple_slots) return false;
    } else {
      const std::uint64_t expected = arrival_flag(delivery.message, delivery.signature);
      const std::uint64_t seen = load_acquire(&delivery.own->arrived[delivery.message % simple_slots]);
      if (seen != expected) {
        if (seen >> 32 == expected >> 32)
          report_disagreement(site_.headers, Disagreement::between(site_.rank, delivery.peer));
        return false;
      }
    }
    delivery.moving = static_cast<std::uint32_t>(least(delivery.left, site_.fifos.slot_bytes));
    return true;
  }

  /// All threads do this together.
  TUTTI_INLINE void move(std::uint32_t index) const {
    const Delivery& delivery = deliveries_[index];
    const std::uint32_t bytes = delivery.moving;
    if (bytes == 0) return;
    std::byte* slot = delivery.slots + delivery.message % simple_slots * site_.fifos.slot_bytes;
    std::byte* to = delivery.sends ? slot : delivery.next;
    const std::byte* from = delivery.sends ? delivery.next : slot;
    const std::uintptr_t low_bits = reinterpret_cast<std::uintptr_t>(delivery.next) | bytes;
    if (low_bits % 4 == 0) return copy_bytes<std::uint32_t>(to, from, bytes, delivery.sends);
    if (low_bits % 2 == 0) return copy_bytes<std::uint16_t>(to, from, bytes, delivery.sends);
    copy_bytes<std::uint8_t>(to, from, bytes, delivery.sends);
  }

  /// Returns whether the delivery is complete.
  TUTTI_INLINE bool signal(std::uint32_t index) {
    Delivery& delivery = deliveries_[index];
    if (delivery.moving == 0) return delivery.left == 0;
    if (delivery.sends) {
      announce(*delivery.remote, delivery.message, delivery.moving, delivery.signature);
      count_bytes(&delivery.counters->bytes_sent, delivery.moving);
    } else {
      store_flag(&delivery.remote->consumed, delivery.message + 1);
    }
    delivery.counters->messages[delivery.sends ? 0 : 1] = ++delivery.message;
    delivery.next += delivery.moving;
    delivery.left -= delivery.moving;
    delivery.moving = 0;
    return delivery.left == 0;
  }

 private:
  TUTTI_INLINE static std::uint64_t least(std::uint64_t a, std::uint64_t b) { return a < b ? a : b; }

  /// Once those before it on its FIFO are complete.
  TUTTI_INLINE bool start(std::uint32_t index) {
    for (std::uint32_t before = index; deliveries_[before].follows;) {
      if (deliveries_[--before].left > 0) return false;
    }
    Delivery& delivery = deliveries_[index];
    delivery.message = delivery.counters->messages[delivery.sends ? 0 : 1];
    delivery.started = true;
    return true;
  }

  const Site& site_;
  Delivery* deliveries_;
};

template <std::uint32_t Capacity>
TUTTI_INLINE void run_courier(const Exchange<Capacity>& exchange, Threads block, Delivery* deliveries) {
  const Site& site = exchange.site;
  const std::uint32_t count = exchange.count;
  Courier courier(site, deliveries);
  for (std::uint32_t i = thread_index(); i < count; i += thread_count()) {
    const Parcel parcel = exchange.parcels[i];
    const bool follows =
        i > 0 && exchange.parcels[i - 1].peer == parcel.peer && exchange.parcels[i - 1].sends == parcel.sends;
    courier.accept(i, parcel, follows, block);
  }
  await_earlier_kernels();
  if (thread_index() == 0) relay_disagreement(site.header, site.status);
  barrier();

  for (std::uint32_t polls = 1;; ++polls) {
    bool idle = true;
    for (std::uint32_t i = thread_index(); i < count; i += thread_count()) idle = !courier.look(i) && idle;
    idle = barrier_all(idle);
    for (std::uint32_t i = 0; !idle && i < count; ++i) courier.move(i);
    barrier();
    bool complete = true;
    for (std::uint32_t i = thread_index(); i < count; i += thread_count()) complete = courier.signal(i) && complete;
    if (barrier_all(complete)) return;
    if (!idle) {
      polls = 0;
      continue;
    }
    pause(polls);
    if (polls % polls_between_checks != 0) continue;
    if (!barrier_all(thread_index() != 0 || !must_give_up(site.header, site.status))) return;
  }
}

}  // namespace tutti::kernels
