#pragma once

#include "kernels/gather.hpp"
#include "kernels/ragged.hpp"
#include "kernels/ring_walk.hpp"

namespace tutti::kernels {

inline constexpr std::uint32_t cached_line_vectors = 256;

/// Runs any program with LL or LL128. Flags lie among the data, which so needs no fence and is used the moment it
/// lands. A thread block takes one piece at a time through all waves.
template <Protocol Kind>
class LowLatency {
 public:
  TUTTI_INLINE LowLatency(const LineLaunch& launch, Threads block)
      : launch_(launch), site_(launch.site), block_(block) {}

  /// `cache`, unless it is null, holds `cached_line_vectors`.
  TUTTI_INLINE void run(Vector* cache) {
    const bool cached = cache != nullptr && launch_.variants == 1 && launch_.program_vectors <= cached_line_vectors;
    TUTTI_ROLLED
    for (std::uint32_t i = thread_index(); cached && i < launch_.program_vectors; i += thread_count()) {
      cache[i] = reinterpret_cast<const Vector*>(launch_.programs)[i];
    }
    Walk walk(site_, launch_.rings, block_);
    walk.begin();
    signature_ = walk.history() + launch_.signature;
    for (std::uint32_t first = 0;; first += launch_.phase_pieces) {
      const std::uint32_t pieces = least(launch_.pieces - first, launch_.phase_pieces);
      const bool is_last = first + pieces == launch_.pieces;
      alive_ = walk.keep_books(pieces * launch_.piece_units, launch_.signature, is_last);
      TUTTI_ROLLED
      for (std::uint32_t i = block_.index; i < pieces; i += block_.count) {
        offset_ = std::uint64_t{first + i} * launch_.slicing.slice_bytes;
        position_ = walk.position() + i * launch_.piece_units;
        const LineWave* program = cached ? reinterpret_cast<const LineWave*>(cache) : program_of(first + i);
        if (!run_piece(program, i == block_.index)) return;
      }
      if (is_last || !walk.advance(pieces * launch_.piece_units, alive_, false)) return;
    }
  }

 private:
  using Format = Lines<Kind>;
  using Walk = RingWalk<Kind>;

  struct Sources {
    const LowLatency& self;
    const LinePort* ports;
    std::uint32_t unit;

    TUTTI_INLINE typename Format::Unit load(std::uint32_t i) const {
      return Format::load(ports[i].ring, self.in_ring(ports[i], unit));
    }
    TUTTI_INLINE std::int32_t rank(std::uint32_t i) const { return ports[i].peer; }
  };

  TUTTI_INLINE const LineWave* program_of(std::uint32_t piece) const {
    if (launch_.variants == 1) return launch_.programs;
    return launch_.programs + piece % launch_.slicing.channels % launch_.variants * launch_.program_vectors;
  }
  TUTTI_INLINE std::uint32_t bytes_of(const LinePort& port) const {
    return launch_.slicing.bytes_at(port.block, offset_);
  }
  TUTTI_INLINE std::byte* address_of(const LinePort& local) const {
    if (__builtin_expect(local.peer == Port::scratch, 0)) {
      return launch_.scratch + block_.index * launch_.scratch_bytes + local.block * launch_.slicing.slice_bytes;
    }
    return (local.peer == Port::input ? const_cast<std::byte*>(launch_.input) : launch_.output) +
           (local.block * launch_.slicing.block_bytes + offset_);
  }
  TUTTI_INLINE std::uint32_t in_ring(const LinePort& port, std::uint32_t unit) const {
    return (position_ + unit + port.place * launch_.part_units) & (launch_.rings.units - 1);
  }

  /// Returns false if all threads have given up.
  TUTTI_INLINE bool run_piece(const LineWave* next, bool follows_a_barrier) {
    for (bool more = true; more; ++next, follows_a_barrier = false) {
      const LineWave wave = *next;
      const auto* ports = reinterpret_cast<const LinePort*>(next + wave.first_port);
      if (!follows_a_barrier && !barrier_all(alive_)) return false;
      if (Walk::clerks().index < warp_width) count_sent(wave, ports, Walk::clerks());
      if (Walk::movers().index < Walk::movers().count) move(wave, ports, Walk::movers());
      more = !wave.is_last;
    }
    return true;
  }

  TUTTI_INLINE void count_sent(const LineWave wave, const LinePort* ports, Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; i < std::uint32_t{wave.lanes} * wave.sinks; i += threads.count) {
      const LinePort sink = ports[(i / wave.sinks + 1) * wave.sources + i];
      if (sink.ring != nullptr) count_bytes(&site_.counters[sink.peer].bytes_sent, bytes_of(sink));
    }
  }

  TUTTI_INLINE void move(const LineWave wave, const LinePort* ports, Threads threads) {
    const std::uint32_t lane_ports = wave.sources + wave.sinks;
    const std::uint32_t shift = bit_width(launch_.part_units - 1);  // A power of two of items spares a division.
    TUTTI_ROLLED
    for (std::uint32_t item = threads.index; alive_ && item < std::uint32_t{wave.lanes} << shift;
         item += threads.count) {
      const std::uint32_t lane = item >> shift;
      alive_ = move_unit(wave, ports + lane * lane_ports, item - (lane << shift));
    }
  }

  TUTTI_INLINE bool move_unit(const LineWave& wave, const LinePort* ports, std::uint32_t unit) const {
    const std::uint32_t bytes = bytes_of(*ports);
    if (!Format::reaches(bytes, unit)) return true;
    const std::uint32_t offset = Format::offset_of(unit);
    const std::uint32_t left = Format::has_payload(unit) && offset < bytes ? bytes - offset : 0;
    Vector vector{};
    if (wave.local_at < wave.sources) {
      vector = load_ragged(address_of(ports[wave.local_at]) + offset, left);
      if (wave.reads_input) vector = contribution_of(vector, launch_.arithmetic);
    }
    const Flags flags = flags_at(position_, launch_.rings.units, signature_);
    const Sources sources{*this, ports, unit};
    if (wave.sources > 1) {
      if (!gather_and_reduce<Format, 4>(site_, sources, {0, wave.sources, wave.completes}, wave.local_at, flags,
                                        launch_.arithmetic, vector))
        return false;
    } else if (wave.local_at != 0 && !gather<Format, 1>(site_, sources, 0, 1, 1, flags, &vector)) {
      return false;
    }

    // A local sink comes last.
    const LinePort* sink = ports + wave.sources;
    const LinePort last = sink[wave.sinks - 1];
    for (const LinePort* end = sink + wave.sinks - (last.ring == nullptr ? 1 : 0); sink != end; ++sink) {
      Format::store(sink->ring, in_ring(*sink, unit), vector, flags);
    }
    if (last.ring == nullptr) store_ragged(address_of(last) + offset, left, vector);
    return true;
  }

  const LineLaunch& launch_;
  const Site& site_;
  Threads block_;
  bool alive_ = true;
  std::uint32_t signature_ = 0;
  // Of the current piece: where it lies in its blocks, and in the rings.
  std::uint64_t offset_ = 0;
  std::uint32_t position_ = 0;
};

}  // namespace tutti::kernels
