#pragma once

#include <type_traits>

#include "kernels/platform.hpp"

// Vector accesses to users' buffers, which may start and end at any element. `left` counts the bytes up to the end,
// and nothing past it is touched.
namespace tutti::kernels {

TUTTI_INLINE bool is_aligned(const std::byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(Vector) == 0;
}

/// The widest access, up to a word, that is aligned wherever a T is.
template <class T>
using Piece =
    std::conditional_t<sizeof(T) == 1, std::uint8_t, std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint32_t>>;

template <class T>
TUTTI_INLINE Vector load_ragged(const std::byte* address, std::uint32_t left, CacheHint hint) {
  if (left >= sizeof(Vector) && is_aligned(address)) return load_data(address, hint);
  Vector vector{};
  TUTTI_UNROLL
  for (std::uint32_t at = 0; at < sizeof(Vector); at += sizeof(Piece<T>)) {
    if (at < left) vector.word[at / 4] |= std::uint32_t{*reinterpret_cast<const Piece<T>*>(address + at)} << at % 4 * 8;
  }
  return vector;
}

template <class T>
TUTTI_INLINE void store_ragged(std::byte* address, std::uint32_t left, Vector vector, CacheHint hint) {
  if (left >= sizeof(Vector) && is_aligned(address)) return store_data(address, vector, hint);
  TUTTI_UNROLL
  for (std::uint32_t at = 0; at < sizeof(Vector); at += sizeof(Piece<T>)) {
    if (at < left)
      *reinterpret_cast<Piece<T>*>(address + at) = static_cast<Piece<T>>(vector.word[at / 4] >> at % 4 * 8);
  }
}

}  // namespace tutti::kernels
