#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <cstdint>

#include "kernels/launch.hpp"

// What CUDA and HIP spell alike.
#define TUTTI_GPU
#define TUTTI_INLINE __device__ __forceinline__
#define TUTTI_INLINE_LAMBDA __attribute__((always_inline))
#define TUTTI_OUTLINE inline __device__ __attribute__((noinline))
#define TUTTI_UNROLL _Pragma("unroll")
#define TUTTI_ROLLED _Pragma("unroll 1")

namespace tutti::kernels {

inline constexpr std::uint32_t polls_between_checks = 256;
inline constexpr std::uint32_t polls_in_a_second = 3'000'000;
/// Long enough that the host can tell one wait from many in replays of a graph.
inline constexpr std::uint32_t polls_in_a_long_wait = polls_in_a_second / 4;

TUTTI_INLINE std::uint32_t thread_index() {
  return threadIdx.x;
}
TUTTI_INLINE std::uint32_t thread_count() {
  return blockDim.x;
}
TUTTI_INLINE std::uint32_t bit_width(std::uint32_t value) {
  return 32 - __clz(static_cast<int>(value));
}
TUTTI_INLINE std::uint32_t count_ones(std::uint32_t value) {
  return __popc(value);
}
// Atomic among the threads of a block, in its own memory.
TUTTI_INLINE void set_bits(std::uint32_t& word, std::uint32_t bits) {
  atomicOr(&word, bits);
}
TUTTI_INLINE void add_one(std::uint32_t& count) {
  atomicAdd(&count, 1U);
}

}  // namespace tutti::kernels
