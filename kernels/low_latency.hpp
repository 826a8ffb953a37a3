#pragma once

#include "kernels/lines.hpp"
#include "kernels/ragged.hpp"
#include "kernels/reduction.hpp"

namespace tutti::kernels {

/// LL and LL128. Flags lie among the data, which so needs no fence and is used the moment it lands.
template <class T, Protocol Kind>
class LowLatency {
 public:
  static constexpr Protocol protocol = Kind;
  static constexpr bool awaits_flag = false;

  /// Returns false if this thread gave up waiting.
  TUTTI_INLINE static bool move(const Launch& launch, const Work& work, bool routine) {
    if (__builtin_expect(!routine, 0)) refresh_stamps(launch, work);
    if (work.wave.sources > 2) return move_units<4>(launch, work);
    if (work.wave.sources == 2) return move_units<2>(launch, work);
    return work.wave.local_at == 0 ? move_units<0>(launch, work) : move_units<1>(launch, work);
  }

  /// A line that no message has reached for 2^16 messages would seem new, so a few messages fill their whole slot.
  TUTTI_INLINE static bool is_routine(const Endpoint& endpoint) {
    constexpr std::uint32_t interval = 1 << 15;
    return endpoint.is_local() || endpoint.message % interval < interval - fifo_slots(protocol);
  }

 private:
  using Format = Lines<Kind>;

  TUTTI_INLINE static Flags flags_of(const Launch& launch, const Endpoint& endpoint) {
    const std::uint32_t stamp = (endpoint.message + 1) << 16;
    return {stamp | (launch.signature & 0xffff), stamp | launch.signature >> 16};
  }

  TUTTI_INLINE static std::uint32_t units_in(std::uint32_t wire_bytes) {
    return wire_bytes / frame_of(protocol).wire * frame_units;
  }

  /// Loads a batch of sources at once, so that their latencies overlap, and takes them if all have arrived.
  template <std::uint32_t Batch>
  TUTTI_INLINE static bool try_take(const Launch& launch, const Wave& wave, const Endpoint* ports, std::uint32_t first,
                                    std::uint32_t unit, Vector local, Reduction<T>& reduction) {
    const auto is_peer = [&](std::uint32_t i) { return first + i < wave.sources && first + i != wave.local_at; };
    typename Format::Unit loaded[Batch] = {};
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Batch; ++i) {
      if (is_peer(i)) loaded[i] = Format::load(ports[first + i].address, unit);
    }
    std::uint32_t differences = 0;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Batch; ++i) {
      if (is_peer(i)) differences |= Format::differences(loaded[i], flags_of(launch, ports[first + i]));
    }
    if (differences != 0) return false;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Batch; ++i) {
      if (first + i < wave.sources) reduction.take(is_peer(i) ? Format::payload(loaded[i]) : local, first + i == 0);
    }
    return true;
  }

  /// A source whose first flags have the right stamp and another signature.
  TUTTI_INLINE static std::int32_t odd_peer(const Launch& launch, const Wave& wave, const Endpoint* ports,
                                            std::uint32_t unit) {
    TUTTI_ROLLED
    for (const Endpoint* source = ports; source != ports + wave.sources; ++source) {
      if (source->is_local()) continue;
      const std::uint32_t differences =
          Format::differences(Format::load(source->address, unit), flags_of(launch, *source));
      if (differences != 0 && differences >> 16 == 0) return source->rank;
    }
    return -1;
  }

  /// `Batch` sources are polled at once; 0 stands for a local buffer alone.
  template <std::uint32_t Batch>
  TUTTI_INLINE static bool move_units(const Launch& launch, Work work) {
    Wave& wave = work.wave;
    if constexpr (Batch <= 2) wave.sources = Batch == 0 ? 1 : Batch;  // So the compiler drops what this rules out.
    // Each lane gets a power of two of items, which spares a division.
    const std::uint32_t shift = bit_width(units_in(launch.part_bytes) - 1);
    for (std::uint32_t item = work.threads.index; item < wave.lanes << shift; item += work.threads.count) {
      const std::uint32_t lane = item >> shift;
      const std::uint32_t unit = item - (lane << shift);
      const Endpoint* ports = work.endpoints + lane * wave.lane_ports();
      if (Format::reaches(ports->bytes, unit) && !move_unit<Batch>(launch, wave, ports, unit)) return false;
    }
    return true;
  }

  template <std::uint32_t Batch>
  TUTTI_INLINE static bool move_unit(const Launch& launch, const Wave& wave, const Endpoint* ports,
                                     std::uint32_t unit) {
    const std::uint32_t offset = Format::offset_of(unit);
    const std::uint32_t left = Format::has_payload(unit) && offset < ports->bytes ? ports->bytes - offset : 0;
    Reduction<T> reduction(launch, wave);
    const CacheHint hint = cache_hint(false);
    Vector result{};
    if (Batch == 0 || (Batch > 1 && wave.local_at < wave.sources)) {
      result = reduction.contribution(load_ragged<T>(ports[wave.local_at].address + offset, left, hint));
    }
    if constexpr (Batch > 0) {
      TUTTI_ROLLED
      for (std::uint32_t first = 0; first < wave.sources; first += Batch) {
        const auto took = [&] { return try_take<Batch>(launch, wave, ports, first, unit, result, reduction); };
        const auto together = [](bool value) { return Format::together(value); };
        if (!wait_until(
                launch, took, [&] { return odd_peer(launch, wave, ports, unit); }, together))
          return false;
      }
      result = reduction.result();
    }
    TUTTI_ROLLED
    for (const Endpoint* sink = ports + wave.sources; sink != ports + wave.lane_ports(); ++sink) {
      if (sink->is_local()) {
        store_ragged<T>(sink->address + offset, left, result, hint);
      } else {
        Format::store(sink->address, unit, result, flags_of(launch, *sink));
      }
    }
    return true;
  }

  TUTTI_INLINE static void refresh_stamps(const Launch& launch, const Work& work) {
    for (std::uint32_t port = 0; port < work.wave.ports(); ++port) {
      const Endpoint& sink = work.endpoints[port];
      if (sink.is_source || is_routine(sink)) continue;
      const std::uint32_t room =
          sink.ends_message ? launch.site.fifos.slot_bytes - sink.part * launch.part_bytes : launch.part_bytes;
      TUTTI_ROLLED
      for (std::uint32_t unit = work.threads.index; unit < units_in(room); unit += work.threads.count) {
        if (!Format::reaches(sink.bytes, unit)) Format::store(sink.address, unit, {}, flags_of(launch, sink));
      }
    }
  }
};

}  // namespace tutti::kernels
