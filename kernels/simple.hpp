#pragma once

#include "kernels/endpoint.hpp"
#include "kernels/ragged.hpp"
#include "kernels/reduction.hpp"

namespace tutti::kernels {

/// A slot holds plain data, and one flag follows it after a fence.
template <class T>
class Simple {
 public:
  static constexpr Protocol protocol = Protocol::simple;
  static constexpr bool awaits_flag = true;

  TUTTI_INLINE static bool await(const Launch& launch, const Signals& own, const Endpoint& source) {
    const std::uint64_t expected = arrival_flag(source.message, launch.signature);
    std::uint64_t seen = 0;
    return wait_until(
        launch, [&] { return (seen = load_acquire(&own.arrived[source.message % slots])) == expected; },
        [&] { return seen >> 32 == expected >> 32 ? std::int32_t{source.rank} : -1; });
  }

  TUTTI_INLINE static bool is_routine(const Endpoint& endpoint) {
    return is_aligned(endpoint.address) && endpoint.bytes % sizeof(Vector) == 0;
  }

  /// Each shape keeps eight loads in flight for each thread, which is what hides the memory's latency.
  TUTTI_INLINE static bool move(const Launch& launch, const Work& work, bool routine) {
    const Wave& wave = work.wave;
    if (!routine && wave.sources == 1) {
      move_tiles<1, 4, true>(launch, work);
    } else if (!routine) {
      move_tiles<4, 1, true>(launch, work);
    } else if (wave.sources == 1) {
      move_tiles<1, 8, false>(launch, work);
    } else if (wave.sources == 2) {
      move_tiles<2, 4, false>(launch, work);
    } else if (wave.sources <= 4) {
      move_tiles<4, 2, false>(launch, work);
    } else {
      move_tiles<8, 1, false>(launch, work);
    }
    return true;
  }

 private:
  static constexpr std::uint32_t slots = fifo_slots(protocol);
  static constexpr std::uint32_t row_bytes = warp_width * sizeof(Vector);

  /// Warps take turns at the tiles of all lanes. A tile is `Rows` rows of one vector for each thread of a warp.
  template <int Batch, int Rows, bool Ragged>
  TUTTI_INLINE static void move_tiles(const Launch& launch, Work work) {
    Wave& wave = work.wave;
    if constexpr (Rows > 1 && Batch <= 2) wave.sources = Batch;  // Known here, so the compiler drops what it rules out.
    constexpr std::uint32_t tile_bytes = Rows * row_bytes;
    const std::uint32_t lane_bytes = (launch.slicing.slice_bytes + tile_bytes - 1) / tile_bytes * tile_bytes;
    const std::uint32_t stride = work.threads.count / warp_width * tile_bytes;
    std::uint32_t offset =
        work.threads.index / warp_width * tile_bytes + work.threads.index % warp_width * sizeof(Vector);
    for (std::uint32_t lane = 0; lane < wave.lanes; ++lane, offset -= lane_bytes) {
      const Endpoint* ports = work.endpoints + lane * wave.lane_ports();
      const std::uint32_t bytes = ports->bytes;
      for (; offset < lane_bytes; offset += stride) {
        if (offset < bytes) move_tile<Batch, Rows, Ragged>(launch, wave, ports, offset, bytes - offset);
      }
    }
  }

  template <int Batch, int Rows, bool Ragged>
  TUTTI_INLINE static void move_tile(const Launch& launch, const Wave& wave, const Endpoint* ports,
                                     std::uint32_t offset, std::uint32_t left) {
    Reduction<T> reduction(launch, wave);
    Vector results[Rows] = {};
    // Only a tile of one row can have more sources than a batch.
    for (std::uint32_t first = 0; first < (Rows > 1 ? 1 : wave.sources); first += Batch) {
      Vector loaded[Batch][Rows] = {};
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < Batch; ++i) {
        if (first + i < wave.sources) load_rows<Rows, Ragged>(ports[first + i], offset, left, loaded[i]);
      }
      TUTTI_UNROLL
      for (std::uint32_t row = 0; row < Rows; ++row) {
        TUTTI_UNROLL
        for (std::uint32_t i = 0; i < Batch; ++i) {
          if (first + i >= wave.sources) continue;
          const Vector vector = loaded[i][row];
          reduction.take(first + i == wave.local_at ? reduction.contribution(vector) : vector, first + i == 0);
        }
        if (first + Batch >= wave.sources) results[row] = reduction.result();
      }
    }
    TUTTI_ROLLED
    for (std::uint32_t sink = wave.sources; sink < wave.lane_ports(); ++sink) {
      store_rows<Rows, Ragged>(ports[sink], offset, left, results);
    }
  }

  template <int Rows, bool Ragged>
  TUTTI_INLINE static void load_rows(const Endpoint& source, std::uint32_t offset, std::uint32_t left, Vector* rows) {
    const std::byte* address = source.address + offset;
    const CacheHint hint = cache_hint(source.peer == Port::input);
    TUTTI_UNROLL
    for (std::uint32_t row = 0; row < Rows; ++row) {
      const std::uint32_t at = row * row_bytes;
      if (at < left) rows[row] = Ragged ? load_ragged<T>(address + at, left - at, hint) : load_data(address + at, hint);
    }
  }

  template <int Rows, bool Ragged>
  TUTTI_INLINE static void store_rows(const Endpoint& sink, std::uint32_t offset, std::uint32_t left,
                                      const Vector* rows) {
    std::byte* address = sink.address + offset;
    const CacheHint hint = cache_hint(sink.peer == Port::output);
    TUTTI_UNROLL
    for (std::uint32_t row = 0; row < Rows; ++row) {
      const std::uint32_t at = row * row_bytes;
      if (at < left)
        Ragged ? store_ragged<T>(address + at, left - at, rows[row], hint) : store_data(address + at, rows[row], hint);
    }
  }
};

}  // namespace tutti::kernels
