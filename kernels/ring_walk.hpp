#pragma once

#include "kernels/phase.hpp"
#include "kernels/waiting.hpp"

namespace tutti::kernels {

/// Takes a thread block from phase to phase. Its last warp, the clerk, keeps the books while the others move data.
template <Protocol Kind>
class RingWalk {
 public:
  TUTTI_INLINE RingWalk(const Site& site, const Rings& rings, Threads block)
      : site_(site), rings_(rings), block_(block) {}

  /// The index is past the count for other threads. The host's one thread is both.
  TUTTI_INLINE static Threads clerks() { return {thread_index() + warp_width - thread_count(), warp_width}; }
  TUTTI_INLINE static Threads movers() { return {thread_index(), warp_width == 1 ? 1 : thread_count() - warp_width}; }

  /// Ends with a barrier.
  TUTTI_INLINE void begin() {
    await_earlier_kernels();
    const RingPosition start = load_position(rings_, block_.index);
    position_ = start.units;
    history_ = start.history;
    barrier();
  }
  [[nodiscard]] TUTTI_INLINE std::uint32_t position() const { return position_; }
  /// Of the calls before this kernel.
  [[nodiscard]] TUTTI_INLINE std::uint32_t history() const { return history_; }

  /// `signatures` is the sum of the kernel's, up to this phase. Returns false if this thread gave up waiting.
  TUTTI_INLINE bool keep_books(std::uint32_t units, std::uint32_t signatures, bool is_last) const {
    if (clerks().index >= warp_width) return true;
    const Phase<Kind> phase(rings_, position_, units);
    if (is_last) phase.save_end(history_ + signatures, block_, clerks());
    if (block_.index != 0) return is_last || await_room(phase);
    if (!is_first_ && !await_blocks()) return false;

    const std::uint32_t failure = load_flag(&site_.header->disagreement.code);
    publish(phase);
    const bool alive = await_room(phase);
    if (failure != 0)
      relay_disagreement(site_.header, site_.status);  // A rank that only sends may never wait and look.
    if (!phase.wipes() || !warp_all(alive)) return alive;
    for (std::uint32_t peer = 0; peer < site_.ranks; ++peer) {
      if (peer != site_.rank) phase.wipe(site_.slot_in(site_.mailboxes[peer].outgoing, 0), clerks());
    }
    return true;
  }

  /// Blocks wait for each other only where the next phase `depends` on this one. Returns false, to all threads, if any
  /// has given up.
  TUTTI_INLINE bool advance(std::uint32_t units, bool alive, bool depends) {
    depends = depends || Phase<Kind>(rings_, position_, units).wipes();
    position_ += units;
    is_first_ = false;
    if (!barrier_all(alive)) return false;
    if (block_.count == 1) return true;
    if (clerks().index == 0) {
      const auto progress = same_bits<std::uint64_t>(RingPosition{position_, history_});
      std::uint64_t* own = position_word(rings_, block_.index);
      depends ? store_release_on_gpu(own, progress) : store_flag(own, progress);
    }
    return !depends || barrier_all(clerks().index >= warp_width || await_blocks());
  }

 private:
  /// A warp tells and asks all peers at once. One thread takes long over it, and so keeps notes to do it seldom.
  static constexpr bool keeps_notes = warp_width == 1;

  /// Until all have reached this phase.
  TUTTI_INLINE bool await_blocks() const {
    bool alive = true;
    TUTTI_ROLLED
    for (std::uint32_t other = clerks().index; other < block_.count; other += warp_width) {
      const auto has_reached = [&] {
        const auto theirs = same_bits<RingPosition>(load_acquire(position_word(rings_, other)));
        return static_cast<std::int32_t>(theirs.units - position_) >= 0;
      };
      alive = alive && (other == block_.index || wait_until(site_, has_reached));
    }
    return warp_all(alive);
  }

  TUTTI_INLINE void publish(const Phase<Kind>& phase) const {
    if constexpr (keeps_notes) {
      if (position_ - rings_.notes->published < rings_.slack()) return;
      rings_.notes->published = position_;
    }
    TUTTI_ROLLED
    for (std::uint32_t peer = clerks().index; peer < site_.ranks; peer += warp_width) {
      if (peer != site_.rank) phase.begin(*site_.signals_in(site_.mailboxes[peer].outgoing, 0));
    }
  }

  TUTTI_INLINE bool await_room(const Phase<Kind>& phase) const {
    if (keeps_notes && phase.leaves_room(rings_.notes->consumed)) return true;
    std::uint32_t slowest = position_;
    TUTTI_ROLLED
    for (std::uint32_t peer = clerks().index; peer < site_.ranks; peer += warp_width) {
      if (peer == site_.rank) continue;
      const std::uint32_t* consumed = &site_.signals_in(site_.mailboxes[peer].incoming, 0)->consumed;
      std::uint32_t seen = 0;
      if (!wait_until(site_, [&] { return phase.leaves_room(seen = load_flag(consumed)); })) return false;
      if (static_cast<std::int32_t>(seen - slowest) < 0) slowest = seen;
    }
    if constexpr (keeps_notes) rings_.notes->consumed = slowest;
    return true;
  }

  const Site& site_;
  const Rings& rings_;
  Threads block_;
  std::uint32_t position_ = 0;
  std::uint32_t history_ = 0;
  bool is_first_ = true;
};

}  // namespace tutti::kernels
