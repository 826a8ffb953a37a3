#pragma once

#include "kernels/platform.hpp"

// Vector accesses to users' buffers, which may start and end at any byte. `left` counts the bytes up to the end, and
// nothing past it is touched.
namespace tutti::kernels {

TUTTI_INLINE std::uint32_t skew_of(const std::byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(Vector);
}

/// Calls visit(at, Piece{}) for the pieces of a vector, which are words or as wide as `offsets` is aligned.
template <class Visit>
TUTTI_INLINE void for_each_piece(std::uint32_t offsets, Visit visit) {
  if (offsets % 4 == 0) {
    TUTTI_UNROLL
    for (std::uint32_t at = 0; at < sizeof(Vector); at += 4) visit(at, std::uint32_t{});
  } else if (offsets % 2 == 0) {
    TUTTI_UNROLL
    for (std::uint32_t at = 0; at < sizeof(Vector); at += 2) visit(at, std::uint16_t{});
  } else {
    TUTTI_UNROLL
    for (std::uint32_t at = 0; at < sizeof(Vector); ++at) visit(at, std::uint8_t{});
  }
}

template <class Piece>
TUTTI_INLINE void store_piece(std::byte* address, const Vector& vector, std::uint32_t at, Piece /*kind*/) {
  *reinterpret_cast<Piece*>(address + at) = static_cast<Piece>(vector.word[at / 4] >> at % 4 * 8);
}

TUTTI_INLINE Vector load_ragged(const std::byte* address, std::uint32_t left, bool streams = false) {
  if (__builtin_expect(left >= sizeof(Vector) && skew_of(address) == 0, 1)) return load_data(address, streams);
  Vector vector{};
  for_each_piece(skew_of(address) | least<std::uint32_t>(left, sizeof(Vector)), [&](std::uint32_t at, auto piece) {
    if (at < left) piece = *reinterpret_cast<const decltype(piece)*>(address + at);
    vector.word[at / 4] |= std::uint32_t{piece} << at % 4 * 8;
  });
  return vector;
}

TUTTI_OUTLINE void store_in_pieces(std::byte* address, std::uint32_t left, Vector vector) {
  for_each_piece(skew_of(address) | least<std::uint32_t>(left, sizeof(Vector)), [&](std::uint32_t at, auto piece) {
    if (at < left) store_piece(address, vector, at, piece);
  });
}

TUTTI_INLINE void store_ragged(std::byte* address, std::uint32_t left, Vector vector, bool streams = false) {
  if (__builtin_expect(left >= sizeof(Vector) && skew_of(address) == 0, 1)) return store_data(address, vector, streams);
  store_in_pieces(address, left, vector);
}

}  // namespace tutti::kernels
