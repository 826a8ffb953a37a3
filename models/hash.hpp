#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace tutti {

/// For hashing a double whole, where hash_of() would round it.
constexpr std::uint64_t bits_of(double value) {
  return std::bit_cast<std::uint64_t>(value);
}

/// The same on every machine, and well enough mixed that sums of hashes identify multisets.
template <class... Values>
constexpr std::uint64_t hash_of(Values... values) {
  std::uint64_t state = 0;
  const auto absorb = [&state](std::uint64_t value) {  // The constants are SplitMix64's.
    state += value + 0x9e3779b97f4a7c15;
    state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
    state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
    state ^= state >> 31;
  };
  (absorb(static_cast<std::uint64_t>(values)), ...);
  return state;
}

constexpr std::uint64_t hash_of_text(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char letter : text) hash = hash_of(hash, static_cast<unsigned char>(letter));
  return hash;
}

}  // namespace tutti
