#pragma once

#include <bit>
#include <chrono>
#include <cstring>
#include <thread>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
#define TUTTI_INLINE inline  // Forcing it here would only make the code huge, and slow to compile.
#else
#define TUTTI_INLINE inline __attribute__((always_inline))
#endif
#define TUTTI_INLINE_LAMBDA
#define TUTTI_OUTLINE inline __attribute__((noinline))
#define TUTTI_UNROLL
#define TUTTI_ROLLED
#define TUTTI_GLOBAL

#include "kernels/platform/atomics.hpp"

// On the host, a thread block is one thread.
namespace tutti::kernels {

inline constexpr std::uint32_t warp_width = 1;
inline constexpr std::uint32_t polls_between_checks = 16;
inline constexpr std::uint32_t polls_in_a_second = 30'000;
inline constexpr std::uint32_t polls_in_a_long_wait = 0;

TUTTI_INLINE std::uint32_t thread_index() {
  return 0;
}
TUTTI_INLINE std::uint32_t thread_count() {
  return 1;
}
TUTTI_INLINE void barrier() {}
TUTTI_INLINE bool barrier_all(bool value) {
  return value;
}
TUTTI_INLINE void converge() {}
TUTTI_INLINE bool warp_all(bool value) {
  return value;
}
TUTTI_INLINE std::uint32_t shuffle(std::uint32_t value, std::uint32_t /*from_lane*/) {
  return value;
}
TUTTI_INLINE bool any_in_frame(bool value) {
  return value;
}
TUTTI_INLINE std::uint32_t bit_width(std::uint32_t value) {
  return std::bit_width(value);
}
TUTTI_INLINE std::uint32_t count_ones(std::uint32_t value) {
  return std::popcount(value);
}
TUTTI_INLINE void set_bits(std::uint32_t& word, std::uint32_t bits) {
  word |= bits;
}
TUTTI_INLINE void add_one(std::uint32_t& count) {
  ++count;
}
/// Spins briefly, then lets other ranks have the core, then sleeps.
inline void pause(std::uint32_t polls) {
  if (polls > 20'000) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  } else if (polls > 200) {
    std::this_thread::yield();
  }
}

template <class Word>
TUTTI_INLINE Word load_flag(const Word* flag) {
  return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}
template <class Word, class Value>
TUTTI_INLINE void store_flag(Word* flag, Value value) {
  __atomic_store_n(flag, Word{value}, __ATOMIC_RELEASE);
}

// GCC 12 merges an access that it knows to be aligned with its unaligned twin, and CPUs gain nothing from knowing.
TUTTI_INLINE Vector load_data(const std::byte* address, bool /*streams*/ = false) {
  Vector v;
  std::memcpy(&v, address, sizeof v);
  return v;
}
TUTTI_INLINE void store_data(std::byte* address, Vector v, bool /*streams*/ = false) {
  std::memcpy(address, &v, sizeof v);
}

}  // namespace tutti::kernels
