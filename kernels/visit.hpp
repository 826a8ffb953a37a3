#pragma once

#include "kernels/lines.hpp"
#include "kernels/waiting.hpp"

namespace tutti::kernels {

/// A buffer as peers know it.
struct Place {
  std::uint64_t offset;
  Window window;
};

/// Translates between addresses and places. The table is in memory, since a graph may outlast a window.
class Windows {
 public:
  TUTTI_INLINE Windows(const Site& site, const std::uint64_t* table) : site_(site), table_(table) {}

  [[nodiscard]] TUTTI_INLINE Place place_of(const std::byte* buffer, Window window) const {
    const auto address = reinterpret_cast<std::uintptr_t>(buffer);
    if (buffer == nullptr) return {0, window};
    if (window <= whole_process) return {address, address >> offer_bits == 0 ? window : no_window};
    const std::uint64_t offset = address - row(window)[1 + site_.rank];
    return {offset, offset < *row(window) ? window : no_window};
  }
  [[nodiscard]] TUTTI_INLINE bool reaches(Window window) const {
    return window == whole_process || (window != no_window && *row(window) != 0);
  }
  [[nodiscard]] TUTTI_INLINE std::byte* address_of(Place place, std::uint32_t peer) const {
    const std::uint64_t start = place.window <= whole_process ? 0 : row(place.window)[1 + peer];
    return reinterpret_cast<std::byte*>(start + place.offset);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  TUTTI_INLINE const std::uint64_t* row(Window window) const { return table_ + window * window_row_words(site_.ranks); }

  const Site& site_;
  const std::uint64_t* table_;
};

/// What a rank has offered.
struct Offered {
  Place input;
  Place output;
  std::uint32_t signature;
};

/// One occasion on which a rank may use a peer's buffers, or the peer its own. Both give it the same number.
///
/// Once a rank's kernel has ended, even through an abort, its buffers may be freed. So a visitor announces itself and
/// then looks for a failure, while a rank that gives up reports a failure and then waits for those it finds announced.
class Visit {
 public:
  TUTTI_INLINE Visit(const Signals* own, Signals* remote, std::uint32_t number)
      : own_(own), remote_(remote), number_(number) {}

  TUTTI_INLINE void offer(const Offered& offered) const {
    const std::uint64_t windows = offered.input.window << 8 | offered.output.window;
    write({stamped(offered.input.offset), stamped(offered.output.offset), stamped(windows << 32 | offered.signature)});
  }
  /// Where not every number has an offer, an old one would come to seem new.
  TUTTI_INLINE void retract() const { write({}); }

  /// Returns whether the peer's offer has come.
  TUTTI_INLINE bool find(Offered& offered) const {
    const Offer& offer = own_->offers[number_ % 2];
    const std::uint64_t input = load_flag(&offer.input) ^ stamped(0);
    const std::uint64_t output = load_flag(&offer.output) ^ stamped(0);
    const std::uint64_t terms = load_acquire(&offer.terms) ^ stamped(0);
    offered = {{input, static_cast<Window>(terms >> 40)},
               {output, static_cast<Window>(terms >> 32)},
               static_cast<std::uint32_t>(terms)};
    return (input | output | terms) >> offer_bits == 0;
  }

  /// A quick_fence() and a look at the inbox's header must come between this and any use of the peer's buffers.
  TUTTI_INLINE void announce() const { store_flag(&remote_->visit, inside()); }
  /// Both follow all that the block did before its last barrier.
  TUTTI_INLINE void leave() const { store_release(&remote_->visit, inside() + 1); }
  TUTTI_INLINE void withdraw() const { store_release(&remote_->visit, 0); }
  /// Spares a second fence where this thread has just released the block's writes.
  TUTTI_INLINE void leave_after_a_release() const { store_flag(&remote_->visit, inside() + 1); }

  /// It may be in its next visit already.
  [[nodiscard]] TUTTI_INLINE bool peer_has_left() const {
    const std::uint64_t seen = load_acquire(&own_->visit);
    return seen != 0 && static_cast<std::int32_t>(seen - inside()) > 0;
  }

  /// For a rank that gives up while its offer stands. A peer that stays inside for seconds has died.
  TUTTI_INLINE void see_off(const Site& site) const {
    const Disagreement known{load_flag(&site.header->disagreement.code)};
    report_disagreement(site.headers, known.code != 0 ? known : Disagreement::between(site.rank, Disagreement::nobody));
    slow_fence();
    TUTTI_ROLLED
    for (std::uint32_t polls = 0; polls < 2 * polls_in_a_second && load_acquire(&own_->visit) == inside(); ++polls) {
      pause(polls);
    }
  }

 private:
  TUTTI_INLINE std::uint64_t inside() const { return 2 * std::uint64_t{number_} + 1; }
  TUTTI_INLINE std::uint64_t stamped(std::uint64_t content) const {
    return std::uint64_t{stamp_of(number_)} << offer_bits | (content & ((std::uint64_t{1} << offer_bits) - 1));
  }
  TUTTI_INLINE void write(const Offer& words) const {
    Offer& offer = remote_->offers[number_ % 2];
    store_flag(&offer.input, words.input);
    store_flag(&offer.output, words.output);
    store_flag(&offer.terms, words.terms);
  }

  const Signals* own_;
  Signals* remote_;
  std::uint32_t number_;
};

}  // namespace tutti::kernels
