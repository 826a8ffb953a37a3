#pragma once

#include "kernels/hop_unit.hpp"
#include "kernels/ring_walk.hpp"

namespace tutti::kernels {

/// Runs a group of hops. The units of a phase's calls are dealt out to all threads, which take each stage for all
/// their units before the next. So all data is on its way before any is awaited.
template <std::uint32_t Capacity>
class HopRunner {
 public:
  /// `rings` has room for `max_peers`.
  TUTTI_INLINE HopRunner(const HopGroup<Capacity>& group, Threads block, Mailboxes* rings)
      : group_(group), site_(group.site), block_(block), rings_(rings), walk_(group.site, group.rings, block) {}

  TUTTI_INLINE void run() {
    TUTTI_ROLLED
    for (std::uint32_t peer = thread_index(); peer < site_.ranks; peer += thread_count()) {
      const Mailboxes boxes = site_.mailboxes[peer];
      rings_[peer] = {site_.slot_in(boxes.incoming, 0), site_.slot_in(boxes.outgoing, 0)};
    }
    walk_.begin();
    for (first_ = 0;; first_ = end_) {
      end_ = first_ + group_.calls[first_].phase_calls;
      const std::uint32_t units = group_.calls[end_ - 1].end_unit;
      bool alive = walk_.keep_books(units, group_.calls[end_ - 1].signature, end_ == group_.count);
      if (Walk::clerks().index < warp_width) count_sent();
      if (Walk::movers().index < Walk::movers().count) alive = alive && move();
      if (end_ == group_.count || !walk_.advance(units, alive, group_.calls[end_].phase_depends)) return;
    }
  }

 private:
  using Walk = RingWalk<Protocol::ll>;

  TUTTI_INLINE void count_sent() const {
    TUTTI_ROLLED
    for (std::uint32_t index = first_ + block_.index; index < end_; index += block_.count) {
      const HopCall& call = group_.calls[index];
      const HopShape::Range peers = HopShape::range_of(call.shape.sends_to, site_.ranks);
      const std::uint32_t shared = (call.shape.hops() - 1) * call.bytes_of(site_.rank);
      TUTTI_ROLLED
      for (std::uint32_t peer = peers.first + Walk::clerks().index; peer < peers.end; peer += warp_width) {
        if (peer != site_.rank) count_bytes(&site_.counters[peer].bytes_sent, call.bytes_of(peer) + shared);
      }
    }
  }

  /// Guesses as if the calls were equally long.
  TUTTI_INLINE const HopCall& call_of(std::uint32_t item, std::uint32_t items) const {
    if (end_ - first_ == 1) return group_.calls[first_];
    std::uint32_t index = first_ + item * (end_ - first_) / items;
    while (item < group_.calls[index].first_item) --index;
    while (item >= group_.calls[index].end_item) ++index;
    return group_.calls[index];
  }

  TUTTI_INLINE bool move() const {
    const std::uint32_t items = group_.calls[end_ - 1].end_item;
    const Threads movers = Walk::movers();
    const std::uint32_t lane = movers.index % warp_width;
    const std::uint32_t first = (movers.index - lane) * block_.count + block_.index * warp_width;
    const std::uint32_t stride = movers.count * block_.count;
    const auto for_each_unit = [&](auto stage) TUTTI_INLINE_LAMBDA {
      TUTTI_ROLLED
      for (std::uint32_t item = first; item < items; item += stride) {
        const HopCall& call = call_of(item, items);
        const HopUnit unit(site_, rings_, group_.rings.units, call, {walk_.position(), walk_.history()},
                           item + lane - call.first_item);
        if (!unit.is_empty() && !stage(unit)) return false;
      }
      return true;
    };
    const HopCall& head = group_.calls[first_];
    for_each_unit([](const HopUnit& unit) TUTTI_INLINE_LAMBDA { return unit.send(), true; });
    return (!head.phase_reduces ||
            for_each_unit([](const HopUnit& unit) TUTTI_INLINE_LAMBDA { return unit.reduce(); })) &&
           (!head.phase_copies ||
            for_each_unit([](const HopUnit& unit) TUTTI_INLINE_LAMBDA { return unit.copy_arrivals(); }));
  }

  const HopGroup<Capacity>& group_;
  const Site& site_;
  Threads block_;
  Mailboxes* rings_;
  Walk walk_;
  // The calls of the current phase.
  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace tutti::kernels
