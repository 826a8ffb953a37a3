#pragma once

#include "kernels/gather.hpp"
#include "kernels/move.hpp"
#include "kernels/tile.hpp"
#include "kernels/visit.hpp"

namespace tutti::kernels {

/// One thread block's part of a parcel. Its messages take one of three forms:
///
///   lines    a short part, as one message of the LL protocol
///   plain    slot by slot, as with Simple
///   direct   all that is left, straight into the buffer, once the receiver has offered that
class Delivery {
 public:
  Delivery() = default;
  template <std::uint32_t Capacity>
  TUTTI_INLINE Delivery(const Exchange<Capacity>& exchange, const Parcel& parcel, std::uint32_t part) : Delivery{} {
    signature_ = static_cast<std::uint32_t>(parcel.bytes ^ parcel.bytes >> 32);
    peer_ = parcel.peer;
    window_ = parcel.window;
    sends_ = parcel.sends;
    in_lines_ = parcel.in_lines;
    if (part >= parcel.parts) return;
    const Site& site = exchange.site;
    const std::uint64_t part_bytes = parcel.part_bytes();
    const std::uint64_t start = least(parcel.bytes, part * part_bytes);
    const Mailboxes boxes = site.mailboxes[parcel.peer];
    std::byte* box = sends_ ? boxes.outgoing : boxes.incoming;
    buffer_ = parcel.buffer + start;
    bytes_ = least(part_bytes, parcel.bytes - start);
    slots_ = site.slot_in(box, part * simple_slots);
    if (parcel.has_lines && part < exchange.lines.count) {
      line_slots_ = box + exchange.lines.slots + part * simple_slots * exchange.lines.slot_bytes;
    }
    own_ = site.signals_in(boxes.incoming, part);
    remote_ = site.signals_in(boxes.outgoing, part);
    counters_ = &site.counters_of(part, parcel.peer);
  }

  /// Before it starts. Lines go whole, since the other end may run a kernel that does not trim.
  TUTTI_INLINE void trim(const Parcel& parcel, const Trim& trim) {
    if (in_lines_ || bytes_ == 0) return;
    const std::uint64_t end = parcel.bytes / trim.capacity * load_flag(trim.items[2 * peer_ + (sends_ ? 1 : 0)]);
    const std::uint64_t start = buffer_ - parcel.buffer;
    bytes_ = least(bytes_, end - least(end, start));
  }

  [[nodiscard]] TUTTI_INLINE bool is_complete() const { return done_ == bytes_; }
  [[nodiscard]] TUTTI_INLINE bool has_started() const { return started_; }

  /// Once those before it on its FIFO are complete.
  TUTTI_INLINE void start(const Windows& windows) {
    started_ = true;
    first_ = message_ = counters_->messages[sends_ ? 0 : 1];
    if (window_ == no_window) return;
    if (sends_) {
      visit().announce();
      quick_fence();
    } else {
      const Place place = windows.place_of(buffer_, window_);
      visit().offer({place, place, signature_});
    }
  }

  /// Returns whether a message can move. It never waits.
  TUTTI_INLINE bool look(const Site& site, const FifoSet& lines, const Windows& windows) {
    if (!(sends_ ? has_room() && has_chosen_a_way(site, windows) : has_arrived(site, lines))) return false;
    moving_ = static_cast<std::uint32_t>(
        least<std::uint64_t>(bytes_ - done_, is_direct_ || in_lines_ ? longest_direct : site.fifos.slot_bytes));
    return true;
  }

  /// For a part in lines that has its block to itself, and so may wait.
  TUTTI_INLINE bool await_turn(const Site& site) {
    const std::uint32_t consumed = sends_ ? load_flag(&own_->consumed) : 0;
    message_ = counters_->messages[sends_ ? 0 : 1];
    moving_ = static_cast<std::uint32_t>(bytes_);
    return !sends_ || leaves_room(consumed) || wait_until(site, [&] { return has_room(); });
  }

  [[nodiscard]] TUTTI_INLINE bool wipes_lines() const {
    return moving_ != 0 && sends_ && line_slots_ != nullptr && message_ % wipe_period < simple_slots;
  }
  /// All threads do this together, before they move such a message, whatever its form.
  TUTTI_INLINE void wipe_lines(const FifoSet& lines) const {
    TUTTI_ROLLED
    for (std::uint32_t line = thread_index(); line < lines.slot_bytes / sizeof(Vector); line += thread_count()) {
      store_line(reinterpret_cast<Vector*>(line_slot(lines)) + line, {});
    }
    // Messages in lines leave this flag alone, whose number would come round too.
    if (thread_index() == 0)
      store_flag(&remote_->arrived[message_ % simple_slots], arrival_flag(message_ - simple_slots, 0));
    barrier();
  }

  /// All threads do this together. Returns false if this one gave up waiting.
  TUTTI_INLINE bool move(const Site& site, const FifoSet& lines) const {
    if (moving_ == 0 || (is_direct_ && !sends_)) return true;
    if (in_lines_) return move_lines(site, lines);
    const Span own{buffer_ + done_, true};
    const Span other{is_direct_ ? target_ + done_ : slots_ + message_ % simple_slots * site.fifos.slot_bytes,
                     is_direct_};
    copy_bytes(sends_ ? own : other, sends_ ? other : own, moving_);
    return true;
  }

  TUTTI_INLINE bool move_lines(const Site& site, const FifoSet& lines) const {
    const Flags flags = Flags::of(message_, signature_);
    std::byte* slot = line_slot(lines);
    TUTTI_ROLLED
    for (std::uint32_t unit = thread_index(); Format::reaches(moving_, unit - unit % warp_width);
         unit += thread_count()) {
      const std::uint32_t at = Format::offset_of(unit);
      const std::uint32_t left = at < moving_ ? moving_ - at : 0;
      if (sends_) {
        if (left > 0) Format::store(slot, unit, load_ragged(buffer_ + at, left), flags);
        continue;
      }
      Vector payload{};
      const auto load = [&] { return Format::load(slot, unit); };
      if (!warp_all(left == 0 || take_unit(site, peer_, load, flags, payload, [&] { return has_plain_message(); })))
        return false;
      store_in_row(buffer_ + at, left, payload);
    }
    return true;
  }

  /// One thread does this after a barrier that follows move().
  TUTTI_INLINE void signal() {
    if (moving_ == 0) return;
    done_ += moving_;
    if (sends_) {
      if (!in_lines_) announce(*remote_, message_, moving_, is_direct_ ? ~signature_ : signature_);
      count_bytes(&counters_->bytes_sent, moving_);
      if (is_direct_) count_bytes(&counters_->bytes_direct, moving_);
    } else {
      store_flag(&remote_->consumed, message_ + 1);
    }
    counters_->messages[sends_ ? 0 : 1] = ++message_;
    moving_ = 0;
    if (window_ != no_window && is_complete()) sends_ ? visit().leave_after_a_release() : visit().retract();
  }

  /// The two halves of giving up. All of a block's deliveries do the first before any does the second.
  TUTTI_INLINE void withdraw() const {
    if (is_visiting() && sends_) visit().withdraw();
  }
  TUTTI_INLINE void see_off(const Site& site) const {
    if (is_visiting() && !sends_) visit().see_off(site);
  }

 private:
  using Format = Lines<Protocol::ll>;
  static constexpr std::uint32_t longest_direct = 64 << 20;  // Between two, it looks for a failure.
  /// Ranks that launch together are seldom further apart, and a staged message costs about as much.
  static constexpr std::uint8_t looks_for_an_offer = 16;

  TUTTI_INLINE Visit visit() const { return {own_, remote_, first_}; }
  TUTTI_INLINE bool is_visiting() const { return started_ && window_ != no_window && !is_complete(); }
  /// A warp that has nothing to send may come so late that the message has been consumed.
  TUTTI_INLINE bool leaves_room(std::uint32_t consumed) const {
    return static_cast<std::int32_t>(consumed + simple_slots - message_) > 0;
  }
  TUTTI_INLINE bool has_room() const { return leaves_room(load_flag(&own_->consumed)); }
  TUTTI_INLINE std::byte* line_slot(const FifoSet& lines) const {
    return line_slots_ + message_ % simple_slots * lines.slot_bytes;
  }
  TUTTI_INLINE bool has_plain_message() const {
    return load_flag(&own_->arrived[message_ % simple_slots]) >> 32 == message_ + 1;
  }

  TUTTI_INLINE bool has_chosen_a_way(const Site& site, const Windows& windows) {
    if (window_ == no_window) return true;
    const std::uint32_t failure = load_flag(&site.header->disagreement.code);
    if (is_direct_) return failure == 0;
    Offered offered{};
    if (!visit().find(offered)) {
      if (looks_ < looks_for_an_offer) ++looks_;
      return looks_ == looks_for_an_offer;
    }
    is_direct_ = failure == 0 && offered.signature == signature_ && windows.reaches(offered.output.window);
    if (is_direct_) target_ = windows.address_of(offered.output, peer_);
    return true;
  }

  /// A message of the other form, or of another length, is a disagreement.
  TUTTI_INLINE bool has_arrived(const Site& site, const FifoSet& lines) {
    std::uint32_t differences = ~0U;
    if (line_slots_ != nullptr) {
      differences = Format::differences(Format::load(line_slot(lines), 0), Flags::of(message_, signature_));
    }
    const std::uint64_t seen = load_acquire(&own_->arrived[message_ % simple_slots]);
    is_direct_ = window_ != no_window && seen == arrival_flag(message_, ~signature_);
    if (in_lines_ ? differences == 0 : is_direct_ || seen == arrival_flag(message_, signature_)) return true;
    if (seen >> 32 == message_ + 1 || differences >> 16 == 0) {
      report_disagreement(site.headers, Disagreement::between(site.rank, peer_));
    }
    return false;
  }

  std::byte* buffer_;
  std::byte* target_;
  std::byte* slots_;
  std::byte* line_slots_;
  const Signals* own_;
  Signals* remote_;
  Counters* counters_;
  std::uint64_t bytes_;
  std::uint64_t done_;
  std::uint32_t signature_;
  std::uint32_t first_;
  std::uint32_t message_;
  std::uint32_t moving_;  // The bytes that move in this round.
  std::uint16_t peer_;
  Window window_;
  std::uint8_t looks_;
  bool sends_;
  bool in_lines_;
  bool started_;
  bool is_direct_;
};

}  // namespace tutti::kernels
