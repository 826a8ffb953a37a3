#pragma once

#include "kernels/line_piece.hpp"

namespace tutti::kernels {

inline constexpr std::uint32_t cached_line_vectors = 256;

/// Runs calls of LL or LL128, phase by phase. A block's last warp, the clerk, keeps the books while the others move
/// data.
template <Protocol Kind, std::uint32_t Capacity>
class LowLatency {
 public:
  TUTTI_INLINE LowLatency(const LineCalls<Capacity>& launch, Threads block)
      : launch_(launch),
        site_(launch.site),
        block_(block),
        threads_{thread_index(), thread_count()},
        clerk_{thread_index() + warp_width - thread_count(), warp_width} {}

  TUTTI_INLINE void run(Vector* cache) {
    // A lone call's program is fetched while the kernel before it ends.
    const LineCall& lone = launch_.calls[0];
    const bool cached =
        Capacity == 1 && threads_.count > 1 && lone.variants == 1 && lone.program_vectors <= cached_line_vectors;
    Mailboxes boxes{};
    if (block_.index == 0 && clerk_.index < least(site_.ranks, +warp_width)) boxes = site_.mailboxes[clerk_.index];
    TUTTI_ROLLED
    for (std::uint32_t i = threads_.index; cached && i < lone.program_vectors; i += threads_.count) {
      cache[i] = reinterpret_cast<const Vector*>(lone.programs)[i];
    }
    await_earlier_kernels();
    position_ = load_flag(launch_.rings.position + block_.index);
    barrier();

    for (std::uint32_t first = 0, skipped = 0;;) {
      const std::uint32_t end = Capacity == 1 ? 1 : first + launch_.calls[first].phase_calls;
      const LineCall& last = launch_.calls[end - 1];
      const bool ends_call = last.pieces - skipped <= last.most_pieces;
      const bool is_last = ends_call && (Capacity == 1 || end == launch_.count);
      const std::uint32_t units =
          last.first_unit + (ends_call ? last.pieces - skipped : last.most_pieces) * last.piece_units;
      if (is_clerk()) {
        const Phase<Kind> phase(launch_.rings, position_, units);
        if (block_.index == 0) make_room(phase, boxes);
        if (is_last) phase.save_end(block_, clerk_);
      }
      if (!run_phase(first, end, skipped, cached ? reinterpret_cast<const LineWave*>(cache) : nullptr) || is_last)
        return;
      if (!await_other_blocks()) return;
      position_ += units;
      skipped = ends_call ? 0 : skipped + last.most_pieces;
      first = Capacity > 1 && ends_call ? end : first;
    }
  }

 private:
  TUTTI_INLINE bool is_clerk() const { return clerk_.index < clerk_.count; }

  /// Returns false if all threads have given up.
  TUTTI_INLINE bool run_phase(std::uint32_t first, std::uint32_t end, std::uint32_t skipped, const LineWave* cached) {
    const std::uint32_t team = Capacity == 1 ? block_.count : launch_.team;
    const std::uint32_t member = Capacity == 1 ? block_.index : block_.index % team;
    const std::uint32_t movers = warp_width == 1 ? 1 : threads_.count - warp_width;  // The host's thread does both.
    bool is_first_wave = true;
    TUTTI_ROLLED
    for (std::uint32_t index = Capacity == 1 ? 0 : first + block_.index / team; index < end;
         index += Capacity == 1 ? 1 : block_.count / team) {
      const LineCall& call = launch_.calls[Capacity == 1 ? 0 : index];
      TUTTI_ROLLED
      for (std::uint32_t i = member; i < least(call.pieces - skipped, call.most_pieces); i += team) {
        const LinePiece<Kind> piece(site_, call, skipped + i, position_ + call.first_unit + i * call.piece_units,
                                    launch_.rings.units, launch_.scratch + block_.index * launch_.scratch_bytes);
        const LineWave* next = cached != nullptr ? cached : program_of(call, skipped + i);
        for (bool more = true; more; ++next) {
          const LineWave wave = *next;
          const auto* ports = reinterpret_cast<const LinePort*>(next + wave.first_port);
          if (!is_first_wave && !barrier_all(alive_)) return false;
          is_first_wave = false;
          if (is_clerk()) piece.count_sent(wave, ports, clerk_);
          if (threads_.index < movers) alive_ = alive_ && piece.move(wave, ports, {threads_.index, movers});
          more = !wave.is_last;
        }
      }
    }
    return true;
  }

  TUTTI_INLINE static const LineWave* program_of(const LineCall& call, std::uint32_t piece) {
    if (call.variants == 1) return call.programs;
    return call.programs + piece % call.slicing.channels % call.variants * call.program_vectors;
  }

  TUTTI_INLINE void make_room(const Phase<Kind>& phase, Mailboxes first_boxes) {
    const std::uint32_t failure = load_flag(&site_.header->disagreement.code);
    TUTTI_ROLLED
    for (std::uint32_t peer = clerk_.index; peer < site_.ranks; peer += clerk_.count) {
      const Mailboxes boxes = peer == clerk_.index ? first_boxes : site_.mailboxes[peer];
      if (peer != site_.rank) phase.begin(*site_.signals_in(boxes.outgoing, 0));
    }
    TUTTI_ROLLED
    for (std::uint32_t peer = clerk_.index; peer < site_.ranks; peer += clerk_.count) {
      const Mailboxes boxes = peer == clerk_.index ? first_boxes : site_.mailboxes[peer];
      const auto has_room = [&] {
        return phase.leaves_room(load_flag(&site_.signals_in(boxes.incoming, 0)->consumed));
      };
      alive_ = alive_ && (peer == site_.rank || wait_until(site_, has_room));
    }
    if (failure != 0)
      relay_disagreement(site_.header, site_.status);  // A rank that only sends may never wait and look.
    if (!phase.wipes() || !warp_all(alive_)) return;
    for (std::uint32_t peer = 0; peer < site_.ranks; ++peer) {
      if (peer != site_.rank) phase.wipe(site_.slot_in(site_.mailboxes[peer].outgoing, 0), clerk_);
    }
  }

  TUTTI_INLINE bool await_other_blocks() {
    if (!barrier_all(alive_)) return false;
    if (threads_.index == 0) {
      // However many blocks there are, they add up to a round.
      constexpr std::uint64_t round = 1 << 16;
      std::uint64_t* arrivals = launch_.rings.arrivals;
      const std::uint64_t goal = load_flag(arrivals) / round * round + round;
      count_block(arrivals, block_.index == 0 ? round + 1 - block_.count : 1);
      alive_ = wait_until(site_, [&] { return load_acquire(arrivals) >= goal; });
    }
    return barrier_all(alive_);
  }

  const LineCalls<Capacity>& launch_;
  const Site& site_;
  Threads block_;
  Threads threads_;
  Threads clerk_;  // The index is past the count for all other threads.
  std::uint32_t position_ = 0;
  bool alive_ = true;
};

}  // namespace tutti::kernels
