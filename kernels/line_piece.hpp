#pragma once

#include "kernels/phase.hpp"
#include "kernels/ragged.hpp"
#include "kernels/reduction.hpp"
#include "kernels/waiting.hpp"

namespace tutti::kernels {

/// Takes one piece of a call through its waves. Flags lie among the data, which so needs no fence and is used the
/// moment it lands. A small call's time goes mostly into instructions that one warp runs once.
template <Protocol Kind>
class LinePiece {
 public:
  /// `position` is where its parts start in the rings.
  TUTTI_INLINE LinePiece(const Site& site, const LineCall& call, std::uint32_t index, std::uint32_t position,
                         std::uint32_t ring_units, std::byte* scratch)
      : site_(site),
        call_(call),
        offset_(std::uint64_t{index} * call.slicing.slice_bytes),
        position_(position),
        ring_mask_(ring_units - 1),
        scratch_(scratch) {}

  /// Returns false if this thread gave up waiting.
  TUTTI_INLINE bool move(const LineWave wave, const LinePort* ports, Threads threads) const {
    const std::uint32_t lane_ports = wave.sources + wave.sinks;
    const std::uint32_t shift = bit_width(call_.part_units - 1);  // A power of two of items spares a division.
    TUTTI_ROLLED
    for (std::uint32_t item = threads.index; item < std::uint32_t{wave.lanes} << shift; item += threads.count) {
      const std::uint32_t lane = item >> shift;
      if (!move_unit(wave, ports + lane * lane_ports, item - (lane << shift))) return false;
    }
    return true;
  }

  TUTTI_INLINE void count_sent(const LineWave wave, const LinePort* ports, Threads threads) const {
    TUTTI_ROLLED
    for (std::uint32_t i = threads.index; i < std::uint32_t{wave.lanes} * wave.sinks; i += threads.count) {
      const LinePort sink = ports[(wave.lanes == 1 ? 1 : i / wave.sinks + 1) * wave.sources + i];
      if (sink.ring != nullptr) count_bytes(&site_.counters[sink.peer].bytes_sent, bytes_of(sink));
    }
  }

 private:
  using Format = Lines<Kind>;
  static constexpr std::uint32_t widest_batch = 8;

  TUTTI_INLINE std::uint32_t bytes_of(const LinePort& port) const {
    return call_.slicing.bytes_at(port.block, offset_);
  }

  TUTTI_INLINE std::byte* address_of(const LinePort& local) const {
    if (__builtin_expect(local.peer == Port::scratch, 0)) return scratch_ + local.block * call_.slicing.slice_bytes;
    return (local.peer == Port::input ? const_cast<std::byte*>(call_.input) : call_.output) +
           (local.block * call_.slicing.block_bytes + offset_);
  }

  TUTTI_INLINE std::uint32_t in_ring(const LinePort& port, std::uint32_t unit) const {
    return (position_ + unit + port.place * call_.part_units) & ring_mask_;
  }

  TUTTI_INLINE Flags flags() const { return flags_at(position_, ring_mask_ + 1, call_.signature); }

  /// Loads up to `Width` sources at once, so that their latencies overlap, until all have arrived.
  template <std::uint32_t Width>
  TUTTI_INLINE bool gather(const LinePort* sources, std::uint32_t count, std::uint32_t local_at, std::uint32_t unit,
                           Vector local, Vector* operands) const {
    const auto is_peer = [&](std::uint32_t i) { return (2 * i < Width || i < count) && i != local_at; };
    const auto load = [&](std::uint32_t i) { return Format::load(sources[i].ring, in_ring(sources[i], unit)); };
    const Flags expected = flags();
    typename Format::Unit loaded[Width] = {};
    const auto have_arrived = [&] {
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < Width; ++i) {
        if (is_peer(i)) loaded[i] = load(i);
      }
      std::uint32_t differences = 0;
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < Width; ++i) {
        if (is_peer(i)) differences |= Format::differences(loaded[i], expected);
      }
      return differences == 0;
    };
    const auto odd_peer = [&] {
      TUTTI_ROLLED
      for (std::uint32_t i = 0; i < count; ++i) {
        if (i != local_at && Flags::are_of_another_call(Format::differences(load(i), expected))) return sources[i].peer;
      }
      return -1;
    };
    if (!wait_until(site_, have_arrived, odd_peer, [](bool value) { return Format::together(value); })) return false;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Width; ++i) operands[i] = i == local_at ? local : Format::payload(loaded[i]);
    return true;
  }

  TUTTI_INLINE bool reduce(const LineWave& wave, const LinePort* ports, std::uint32_t unit, Vector& vector) const {
    Partial partial;
    Vector result[1] = {};
    TUTTI_ROLLED
    for (std::uint32_t first = 0; first < wave.sources; first += widest_batch) {
      const std::uint32_t count = least(wave.sources - first, +widest_batch);
      const std::uint32_t local_at = wave.local_at - first;
      Vector batch[1][widest_batch] = {};
      Vector* operands = batch[0];
      const bool arrived = count <= 2   ? gather<2>(ports + first, count, local_at, unit, vector, operands)
                           : count <= 4 ? gather<4>(ports + first, count, local_at, unit, vector, operands)
                                        : gather<8>(ports + first, count, local_at, unit, vector, operands);
      if (!arrived) return false;
      fold(call_.arithmetic, {first, wave.sources, wave.completes}, batch, partial, result);
    }
    vector = result[0];
    return true;
  }

  TUTTI_INLINE bool move_unit(const LineWave& wave, const LinePort* ports, std::uint32_t unit) const {
    const std::uint32_t bytes = bytes_of(*ports);
    if (!Format::reaches(bytes, unit)) return true;
    const std::uint32_t offset = Format::offset_of(unit);
    const std::uint32_t left = Format::has_payload(unit) && offset < bytes ? bytes - offset : 0;
    const CacheHint hint = cache_hint(false);
    Vector vector{};
    if (wave.local_at < wave.sources) {
      vector = load_ragged(address_of(ports[wave.local_at]) + offset, left, hint);
      if (__builtin_expect(call_.arithmetic.scaling != Scaling::none && wave.reads_input, 0)) {
        vector = scaled(vector, call_.arithmetic);
      }
    }
    if (wave.sources > 1) {
      if (!reduce(wave, ports, unit, vector)) return false;
    } else if (wave.local_at != 0 && !gather<1>(ports, 1, 1, unit, vector, &vector)) {
      return false;
    }

    // A local sink comes last.
    const LinePort* sink = ports + wave.sources;
    const LinePort last = sink[wave.sinks - 1];
    const LinePort* end = sink + wave.sinks - (last.ring == nullptr ? 1 : 0);
    if (sink != end) {
      const Flags stamped = flags();
      for (; sink != end; ++sink) Format::store(sink->ring, in_ring(*sink, unit), vector, stamped);
    }
    if (last.ring == nullptr) store_ragged(address_of(last) + offset, left, vector, hint);
    return true;
  }

  const Site& site_;
  const LineCall& call_;
  std::uint64_t offset_;
  std::uint32_t position_;
  std::uint32_t ring_mask_;
  std::byte* scratch_;
};

}  // namespace tutti::kernels
