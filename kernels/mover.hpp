#pragma once

#include "kernels/reduction.hpp"
#include "kernels/tile.hpp"
#include "kernels/work.hpp"

namespace tutti::kernels {

/// Moves plain data, which is what the Simple protocol's slots and users' buffers hold. A lane is cut so that the
/// body starts on a cache line at most of its ports:
///
///   │ head │ body, in tiles │ tail │
class Mover {
 public:
  TUTTI_INLINE Mover(const Arithmetic& arithmetic, const Work& work)
      : arithmetic_(arithmetic),
        work_(work),
        wave_(work_.wave),
        scales_(wave_.reads_input && arithmetic.scaling != Scaling::none),
        skewed_(!work.routine && is_skewed()) {}

  TUTTI_INLINE void move_edges() const { only_copies() ? copy_edges() : move_edges<8>(); }

  // These two are for a wave with one source to a lane, and nothing to scale.
  TUTTI_INLINE void copy_edges() const { move_edges<1>(); }
  TUTTI_INLINE void copy_bodies() const {
    if (skewed_) return move_tiles<1, 8, true>();
    is_short(2) ? move_tiles<1, 2, false>() : move_tiles<1, 8, false>();
  }

  /// Each shape keeps eight loads in flight for each thread, which is what hides the memory's latency.
  TUTTI_INLINE void move_bodies() const {
    if (only_copies()) return copy_bodies();
    if (!is_short(1)) {
      if (wave_.sources <= 2) return skewed_ ? move_tiles<2, 4, true>() : move_tiles<2, 4, false>();
      if (wave_.sources <= 4) return skewed_ ? move_tiles<4, 2, true>() : move_tiles<4, 2, false>();
    }
    skewed_ ? move_tiles<8, 1, true>() : move_tiles<8, 1, false>();
  }

 private:
  static constexpr std::uint32_t vector_bytes = sizeof(Vector);
  static constexpr std::uint32_t line_bytes = 128;
  static constexpr std::uint32_t head_vectors = line_bytes / vector_bytes;
  static constexpr std::uint32_t edge_vectors = head_vectors + 2;

  struct Body {
    std::uint32_t begin;
    std::uint32_t bytes;
  };

  TUTTI_INLINE bool only_copies() const { return wave_.sources == 1 && !scales_; }

  /// Whether tiles of so few rows give no warp more than one.
  TUTTI_INLINE bool is_short(std::uint32_t rows) const {
    const std::uint32_t tile_bytes = rows * Tile<1, false>::bytes;
    return wave_.lanes * ((work_.longest + tile_bytes - 1) / tile_bytes) <= work_.threads.count / warp_width;
  }

  TUTTI_INLINE std::uint32_t head_of(const Endpoint* ports) const {
    const std::uint32_t anchor = wave_.sources > 2 && wave_.sinks == 1 ? wave_.local_at == 0 : wave_.sources;
    return -static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(ports[anchor].address)) % line_bytes;
  }

  TUTTI_INLINE bool is_skewed() const {
    bool aligned = true;
    for (std::uint32_t i = work_.threads.index % warp_width; i < wave_.ports(); i += warp_width) {
      aligned &= skew_of(work_.endpoints[i].address + head_of(work_.ports_of(i / wave_.lane_ports()))) == 0;
    }
    return !warp_all(aligned);
  }

  /// Skewed loads read a vector past the body, so the tail then has one more.
  TUTTI_INLINE Body body_of(const Endpoint* ports) const {
    const std::uint32_t bytes = ports->bytes;
    if (work_.routine) return {0, bytes};
    const std::uint32_t head = least(head_of(ports), bytes);
    const std::uint32_t vectors = (bytes - head) / vector_bytes;
    return {head, (vectors - (skewed_ && vectors > 0 ? 1 : 0)) * vector_bytes};
  }

  /// In place, a rank's own block is already where it belongs.
  template <int Width>
  TUTTI_INLINE static bool is_redundant(const Endpoint* ports, std::uint32_t sink) {
    return Width == 1 && ports[sink].address == ports->address;
  }

  template <int Rows, int Width>
  TUTTI_INLINE void reduce(Vector (&operands)[Rows][Width], std::uint32_t first, Partial& partial,
                           Vector (&results)[Rows]) const {
    if constexpr (Width == 1) {
      TUTTI_UNROLL
      for (int row = 0; row < Rows; ++row) results[row] = operands[row][0];
    } else {
      const std::uint32_t inputs = wave_.local_at == Wave::everywhere ? ~0U
                                   : wave_.local_at - first < Width   ? 1U << (wave_.local_at - first)
                                                                      : 0;
      fold(arithmetic_, {first, wave_.sources, wave_.completes, scales_ ? inputs : 0}, operands, partial, results);
    }
  }

  /// The last threads, which have the fewest tiles, take a vector each of the lanes' heads and tails.
  template <int Width>
  TUTTI_INLINE void move_edges() const {
    if (work_.routine) return;
    const Threads threads = work_.threads;
    for (std::uint32_t item = threads.count - 1 - threads.index; item < edge_vectors * wave_.lanes;
         item += threads.count) {
      const Endpoint* ports = work_.ports_of(item / edge_vectors);
      const Body body = body_of(ports);
      const std::uint32_t index = item % edge_vectors;
      const bool in_head = index < head_vectors;
      const std::uint32_t offset =
          in_head ? index * vector_bytes : body.begin + body.bytes + (index - head_vectors) * vector_bytes;
      const std::uint32_t end = in_head ? body.begin : ports->bytes;
      if (offset >= end) continue;
      Partial partial;
      Vector result[1] = {};
      TUTTI_ROLLED
      for (std::uint32_t first = 0; first < wave_.sources; first += Width) {
        Vector operands[1][Width] = {};
        TUTTI_UNROLL
        for (std::uint32_t i = 0; i < Width; ++i) {
          if (first + i >= wave_.sources) break;
          operands[0][i] = load_ragged(ports[first + i].address + offset, end - offset);
        }
        reduce(operands, first, partial, result);
      }
      for (std::uint32_t sink = wave_.sources; sink < wave_.lane_ports(); ++sink) {
        if (is_redundant<Width>(ports, sink)) continue;
        store_in_pieces(ports[sink].address + offset, end - offset, result[0]);
      }
    }
  }

  /// Warps take turns at the tiles of all lanes.
  template <int Width, int Rows, bool Skewed>
  TUTTI_INLINE void move_tiles() const {
    using Shape = Tile<Rows, Skewed>;
    const Threads threads = work_.threads;
    const std::uint32_t lane_bytes = (work_.longest + Shape::bytes - 1) / Shape::bytes * Shape::bytes;
    const std::uint32_t stride = threads.count / warp_width * Shape::bytes;
    std::uint32_t offset = threads.index / warp_width * Shape::bytes;
    TUTTI_ROLLED
    for (std::uint32_t lane = 0; lane < wave_.lanes; ++lane, offset -= lane_bytes) {
      if (offset >= lane_bytes) continue;
      const Endpoint* ports = work_.ports_of(lane);
      Body body = body_of(ports);
      if (wave_.sinks == 1 && is_redundant<Width>(ports, 1)) body.bytes = 0;
      TUTTI_ROLLED
      for (; offset < lane_bytes; offset += stride) {
        if (offset >= body.bytes) continue;
        move_tile<Width>(Shape(threads.index % warp_width, body.bytes - offset), ports, body.begin + offset);
      }
    }
  }

  template <int Width, int Rows, bool Skewed>
  TUTTI_INLINE void take_batch(const Tile<Rows, Skewed>& tile, const Endpoint* ports, std::uint32_t offset,
                               std::uint32_t first, Partial& partial, Vector (&results)[Rows]) const {
    const auto is_source = [&](std::uint32_t i) { return i == 0 || first + i < wave_.sources; };
    typename Tile<Rows, Skewed>::Loaded loaded[Width] = {};
    Vector operands[Rows][Width];
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (!is_source(i)) break;
      const Endpoint& source = ports[first + i];
      tile.load(source.address + offset, source.peer == Port::input, loaded[i]);
    }
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (Skewed && is_source(i)) tile.align(ports[first + i].address + offset, loaded[i]);
      TUTTI_UNROLL
      for (int row = 0; row < Rows; ++row) operands[row][i] = loaded[i].rows[row];
    }
    reduce(operands, first, partial, results);
  }

  template <int Width, int Rows, bool Skewed>
  TUTTI_INLINE void move_tile(const Tile<Rows, Skewed>& tile, const Endpoint* ports, std::uint32_t offset) const {
    Partial partial;
    Vector results[Rows];
    if constexpr (Rows > 1) {
      take_batch<Width>(tile, ports, offset, 0, partial, results);
    } else {
      std::uint32_t first = 0;
      TUTTI_ROLLED
      do {
        take_batch<Width>(tile, ports, offset, first, partial, results);
      } while ((first += Width) < wave_.sources);
    }
    TUTTI_ROLLED
    for (std::uint32_t sink = Width == 1 ? 1 : wave_.sources; sink < wave_.lane_ports(); ++sink) {
      if (is_redundant<Width>(ports, sink)) continue;
      tile.store(ports[sink].address + offset, ports[sink].peer == Port::output, results);
    }
  }

  const Arithmetic& arithmetic_;
  const Work& work_;
  const Wave& wave_;
  bool scales_;
  bool skewed_;
};

}  // namespace tutti::kernels
