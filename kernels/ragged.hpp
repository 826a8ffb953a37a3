#pragma once

#include "kernels/platform.hpp"

// Vector accesses to users' buffers, which may start or end anywhere. `left` counts the bytes up to the end,
// and nothing past it is touched.
namespace tutti::kernels {

TUTTI_INLINE bool is_aligned(const std::byte* address, std::uintptr_t alignment) {
  return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
}

TUTTI_OUTLINE Vector load_bytes(const std::byte* address, std::uint32_t left) {
  Vector vector{};
  TUTTI_UNROLL
  for (std::uint32_t i = 0; i < sizeof(Vector); ++i) {
    if (i < left) vector.word[i / 4] |= static_cast<std::uint32_t>(address[i]) << (i % 4 * 8);
  }
  return vector;
}

TUTTI_OUTLINE void store_bytes(std::byte* address, std::uint32_t left, Vector vector) {
  TUTTI_UNROLL
  for (std::uint32_t i = 0; i < sizeof(Vector); ++i) {
    if (i < left) address[i] = static_cast<std::byte>(vector.word[i / 4] >> (i % 4 * 8));
  }
}

TUTTI_INLINE Vector load_ragged(const std::byte* address, std::uint32_t left) {
  if (left < sizeof(Vector) || !is_aligned(address, 4)) return load_bytes(address, left);
  if (is_aligned(address, sizeof(Vector))) return load_data(address, cache_hint(true));
  const auto* words = reinterpret_cast<const std::uint32_t*>(address);
  return {{words[0], words[1], words[2], words[3]}};
}

TUTTI_INLINE void store_ragged(std::byte* address, std::uint32_t left, Vector vector) {
  if (left < sizeof(Vector) || !is_aligned(address, 4)) return store_bytes(address, left, vector);
  if (is_aligned(address, sizeof(Vector))) return store_data(address, vector, cache_hint(true));
  auto* words = reinterpret_cast<std::uint32_t*>(address);
  TUTTI_UNROLL
  for (int i = 0; i < 4; ++i) words[i] = vector.word[i];
}

}  // namespace tutti::kernels
