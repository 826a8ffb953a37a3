#pragma once

#include "kernels/work.hpp"

#ifdef TUTTI_GPU
#include "kernels/mover.hpp"
#endif

// How all threads of a block move plain data.
namespace tutti::kernels {

/// One end of a copy.
struct Span {
  std::byte* address;
  bool is_users;
};

/// Which parts of a wave's lanes some threads take. The host's one thread takes both.
struct Share {
  bool edges;
  bool bodies;
};

#ifdef TUTTI_GPU

TUTTI_INLINE void move_wave(const Arithmetic& arithmetic, const Work& work, Share share) {
  const Mover mover(arithmetic, work);
  if (share.edges) mover.move_edges();
  if (share.bodies) mover.move_bodies();
}

TUTTI_INLINE void copy_bytes(Span from, Span to, std::uint32_t bytes) {
  if ((skew_of(from.address) | skew_of(to.address) | bytes % sizeof(Vector)) == 0) {
    using Shape = Tile<8, false>;
    TUTTI_ROLLED
    for (std::uint32_t at = thread_index() / warp_width * Shape::bytes; at < bytes;
         at += thread_count() / warp_width * Shape::bytes) {
      const Shape tile(thread_index() % warp_width, bytes - at);
      Shape::Loaded loaded{};
      tile.load(from.address + at, from.is_users, loaded);
      tile.store(to.address + at, to.is_users, loaded.rows);
    }
    return;
  }
  const auto port_of = [&](Span span, std::int16_t buffer) {
    return Endpoint{span.address, 0, bytes, span.is_users ? buffer : std::int16_t{0}, 0, 0, false, false};
  };
  const Endpoint ports[2] = {port_of(from, Port::input), port_of(to, Port::output)};
  const Work work{{0, 1, 1, 1, 0, 0, false, false}, ports, {thread_index(), thread_count()}, bytes, false};
  const Arithmetic none{};
  const Mover mover(none, work);
  mover.copy_edges();
  mover.copy_bodies();
}

#else

void move_wave(const Arithmetic& arithmetic, const Work& work, Share share);

inline void copy_bytes(Span from, Span to, std::uint32_t bytes) {
  std::memmove(to.address, from.address, bytes);
}

#endif

}  // namespace tutti::kernels
