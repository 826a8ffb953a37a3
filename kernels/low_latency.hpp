#pragma once

#include "kernels/endpoint.hpp"
#include "kernels/ragged.hpp"
#include "kernels/reduction.hpp"

namespace tutti::kernels {

/// Every eight bytes of a slot carry their own flag, so data needs no fence and is used the moment it lands.
///
///   line:  │ data │ stamp, low half of the signature │ data │ stamp, high half │
///
/// A vector of payload takes two lines. The stamp is the low 16 bits of the message's number.
template <class T>
class LowLatency {
 public:
  static constexpr Protocol protocol = Protocol::ll;
  static constexpr bool awaits_flag = false;

  /// Returns false if this thread gave up waiting.
  TUTTI_INLINE static bool move(const Launch& launch, const Work& work, bool routine) {
    if (__builtin_expect(!routine, 0)) refresh_stamps(launch, work);
    if (work.wave.sources > 2) return move_vectors<4>(launch, work);
    if (work.wave.sources == 2) return move_vectors<2>(launch, work);
    return work.wave.input_at == 0 ? move_vectors<0>(launch, work) : move_vectors<1>(launch, work);
  }

  /// A line that no message has reached for 2^16 messages would seem new, so a few messages fill their whole slot.
  TUTTI_INLINE static bool is_routine(const Endpoint& endpoint) {
    constexpr std::uint32_t interval = 1 << 15;
    return endpoint.is_local() || endpoint.message % interval < interval - fifo_slots(protocol);
  }

 private:
  static constexpr std::uint32_t group = 32;  // The first lines of this many vectors lie together, then their second.

  struct Flags {
    std::uint32_t low;
    std::uint32_t high;
  };

  TUTTI_INLINE static Flags flags_of(const Launch& launch, const Endpoint& endpoint) {
    const std::uint32_t stamp = (endpoint.message + 1) << 16;
    return {stamp | (launch.signature & 0xffff), stamp | launch.signature >> 16};
  }

  /// Even an empty message has one vector, for its flags.
  TUTTI_INLINE static std::uint32_t vectors_in(const Endpoint& endpoint) {
    return endpoint.bytes == 0 ? 1 : (endpoint.bytes - 1) / std::uint32_t{sizeof(Vector)} + 1;
  }

  TUTTI_INLINE static Vector* first_line(const Endpoint& endpoint, std::uint32_t index) {
    return reinterpret_cast<Vector*>(endpoint.address) + (index + index / group * group);
  }

  TUTTI_INLINE static void send(const Launch& launch, const Endpoint& sink, std::uint32_t index, Vector data) {
    const Flags flags = flags_of(launch, sink);
    Vector* line = first_line(sink, index);
    store_line(line, {{data.word[0], flags.low, data.word[1], flags.high}});
    store_line(line + group, {{data.word[2], flags.low, data.word[3], flags.high}});
  }

  /// Loads a batch of sources at once, so that their latencies overlap, and takes them if all have arrived.
  template <std::uint32_t Batch>
  TUTTI_INLINE static bool try_take(const Launch& launch, const Wave& wave, const Endpoint* ports, std::uint32_t first,
                                    std::uint32_t index, Vector input, Reduction<T>& reduction) {
    const auto is_peer = [&](std::uint32_t i) { return first + i < wave.sources && first + i != wave.input_at; };
    Vector lines[Batch][2] = {};
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Batch; ++i) {
      if (!is_peer(i)) continue;
      const Vector* line = first_line(ports[first + i], index);
      lines[i][0] = load_line(line);
      lines[i][1] = load_line(line + group);
    }
    std::uint32_t differences = 0;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Batch; ++i) {
      if (!is_peer(i)) continue;
      const Flags flags = flags_of(launch, ports[first + i]);
      for (const Vector& line : lines[i]) differences |= (line.word[1] ^ flags.low) | (line.word[3] ^ flags.high);
    }
    if (differences != 0) return false;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Batch; ++i) {
      const Vector data{{lines[i][0].word[0], lines[i][0].word[2], lines[i][1].word[0], lines[i][1].word[2]}};
      if (first + i < wave.sources) reduction.take(is_peer(i) ? data : input, first + i == 0);
    }
    return true;
  }

  TUTTI_INLINE static std::int32_t odd_peer(const Launch& launch, const Endpoint* sources, std::uint32_t count) {
    TUTTI_ROLLED
    for (std::uint32_t i = 0; i < count; ++i) {
      if (sources[i].is_local()) continue;
      const Flags flags = flags_of(launch, sources[i]);
      const Vector line = load_line(first_line(sources[i], 0));
      const auto is_foreign = [](std::uint32_t difference) { return difference != 0 && difference >> 16 == 0; };
      if (is_foreign(line.word[1] ^ flags.low) || is_foreign(line.word[3] ^ flags.high)) return sources[i].peer;
    }
    return -1;
  }

  /// `Batch` sources are polled at once; 0 stands for the input buffer alone.
  template <std::uint32_t Batch>
  TUTTI_INLINE static bool move_vectors(const Launch& launch, Work work) {
    Wave& wave = work.wave;
    if constexpr (Batch <= 2)
      wave.sources = Batch == 0 ? 1 : Batch;  // Known here, so the compiler drops what it rules out.
    // Each lane gets a power of two of items, which spares a division.
    const std::uint32_t shift = bit_width(launch.slicing.slice_bytes / sizeof(Vector) - 1);
    for (std::uint32_t item = work.threads.index; item < wave.lanes << shift; item += work.threads.count) {
      const std::uint32_t lane = item >> shift;
      const std::uint32_t index = item - (lane << shift);
      const Endpoint* ports = work.endpoints + lane * wave.lane_ports();
      if ((index * std::uint32_t{sizeof(Vector)} < ports->bytes || index == 0) &&
          !move_vector<Batch>(launch, wave, ports, index))
        return false;
    }
    return true;
  }

  template <std::uint32_t Batch>
  TUTTI_INLINE static bool move_vector(const Launch& launch, const Wave& wave, const Endpoint* ports,
                                       std::uint32_t index) {
    const std::uint32_t offset = index * sizeof(Vector);
    const std::uint32_t left = ports->bytes - offset;
    Reduction<T> reduction(launch, wave);
    const CacheHint hint = cache_hint(false);
    Vector result{};
    if (Batch == 0 || (Batch > 1 && wave.input_at < wave.sources)) {
      result = reduction.contribution(load_ragged<T>(ports[wave.input_at].address + offset, left, hint));
    }
    if constexpr (Batch > 0) {
      TUTTI_ROLLED
      for (std::uint32_t first = 0; first < wave.sources; first += Batch) {
        const auto took = [&] { return try_take<Batch>(launch, wave, ports, first, index, result, reduction); };
        if (!wait_until(launch, took, [&] { return odd_peer(launch, ports, wave.sources); })) return false;
      }
      result = reduction.result();
    }
    TUTTI_ROLLED
    for (const Endpoint* sink = ports + wave.sources; sink != ports + wave.lane_ports(); ++sink) {
      if (sink->is_local()) {
        store_ragged<T>(sink->address + offset, left, result, hint);
      } else {
        send(launch, *sink, index, result);
      }
    }
    return true;
  }

  TUTTI_INLINE static void refresh_stamps(const Launch& launch, const Work& work) {
    const Wave& wave = work.wave;
    const std::uint32_t capacity = launch.region.slot_bytes / wire_factor(protocol) / sizeof(Vector);
    for (std::uint32_t port = 0; port < wave.ports(); ++port) {
      const Endpoint& sink = work.endpoints[port];
      if (sink.is_source || is_routine(sink)) continue;
      TUTTI_ROLLED
      for (std::uint32_t index = vectors_in(sink) + work.threads.index; index < capacity; index += work.threads.count) {
        send(launch, sink, index, {});
      }
    }
  }
};

}  // namespace tutti::kernels
