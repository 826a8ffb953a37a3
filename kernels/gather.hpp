#pragma once

#include "kernels/lines.hpp"
#include "kernels/reduction.hpp"
#include "kernels/waiting.hpp"

// How a thread takes one unit from each of several rings. `Sources` has load(i), which gives the i-th one's unit, and
// rank(i). The source at `local_at`, if there is one, is not a ring.
namespace tutti::kernels {

/// Loads up to `Width` sources from `first` on at once, so that their latencies overlap, until all have arrived.
/// Returns false if this thread gave up waiting.
template <class Format, std::uint32_t Width, class Sources>
TUTTI_INLINE bool gather(const Site& site, const Sources& sources, std::uint32_t first, std::uint32_t end,
                         std::uint32_t local_at, Flags flags, Vector* payloads) {
  const auto is_ring = [&](std::uint32_t i) { return (i == 0 || first + i < end) && first + i != local_at; };
  typename Format::Unit loaded[Width] = {};
  const auto have_arrived = [&] {
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (is_ring(i)) loaded[i] = sources.load(first + i);
    }
    std::uint32_t differences = 0;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (is_ring(i)) differences |= Format::differences(loaded[i], flags);
    }
    return differences == 0;
  };
  const auto odd_peer = [&] {
    TUTTI_ROLLED
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (is_ring(i) && Flags::are_of_another_call(Format::differences(sources.load(first + i), flags))) {
        return static_cast<std::int32_t>(sources.rank(first + i));
      }
    }
    return -1;
  };
  if (!wait_until(site, have_arrived, odd_peer, [](bool value) { return Format::together(value); })) return false;
  TUTTI_UNROLL
  for (std::uint32_t i = 0; i < Width; ++i) payloads[i] = Format::payload(loaded[i]);
  return true;
}

/// The same for one unit of LL from `peer`, which `is_odd()` may find to be in another call.
template <class Load, class IsOdd>
TUTTI_INLINE bool take_unit(const Site& site, std::uint32_t peer, Load load, Flags flags, Vector& payload,
                            IsOdd is_odd) {
  using Format = Lines<Protocol::ll>;
  std::uint32_t differences = 0;
  const auto has_come = [&] {
    const Format::Unit loaded = load();
    payload = Format::payload(loaded);
    return (differences = Format::differences(loaded, flags)) == 0;
  };
  return wait_until(site, has_come, [&] {
    return Flags::are_of_another_call(differences) || is_odd() ? static_cast<std::int32_t>(peer) : -1;
  });
}

/// `vector` is the local operand, and then the result.
template <class Format, std::uint32_t Width, class Sources>
TUTTI_INLINE bool gather_and_reduce(const Site& site, const Sources& sources, Batch all, std::uint32_t local_at,
                                    Flags flags, const Arithmetic& arithmetic, Vector& vector) {
  Partial partial;
  Vector result[1] = {};
  TUTTI_ROLLED
  for (std::uint32_t first = 0; first < all.sources; first += Width) {
    Vector batch[1][Width] = {};
    const bool arrived = all.sources - first <= 2
                             ? gather<Format, 2>(site, sources, first, all.sources, local_at, flags, batch[0])
                             : gather<Format, Width>(site, sources, first, all.sources, local_at, flags, batch[0]);
    if (!arrived) return false;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (first + i == local_at) batch[0][i] = vector;
    }
    fold(arithmetic, {first, all.sources, all.completes}, batch, partial, result);
  }
  vector = result[0];
  return true;
}

}  // namespace tutti::kernels
