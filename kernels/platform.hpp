#pragma once

#include <cstdint>

#include "kernels/launch.hpp"

// All that differs between CUDA, HIP and the host. On the host, a thread block is one thread.
// Every ordering is at system scope, since the other side may be another GPU.
#if defined(__HIP__)
#include <hip/hip_runtime.h>
#elif !defined(__CUDACC__)
#include <bit>
#include <chrono>
#include <thread>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define TUTTI_GPU
#define TUTTI_INLINE __device__ __forceinline__
#define TUTTI_OUTLINE inline __device__ __attribute__((noinline))
#define TUTTI_UNROLL _Pragma("unroll")
#define TUTTI_ROLLED _Pragma("unroll 1")
#else
#define TUTTI_INLINE inline __attribute__((always_inline))
#define TUTTI_OUTLINE inline __attribute__((noinline))
#define TUTTI_UNROLL
#define TUTTI_ROLLED
#endif

namespace tutti::kernels {

/// The threads that share a piece of work, and this thread's place among them.
struct Threads {
  std::uint32_t index;
  std::uint32_t count;
};

#ifdef TUTTI_GPU

#ifdef __HIP__
inline constexpr std::uint32_t warp_width = 64;
#else
inline constexpr std::uint32_t warp_width = 32;
#endif
inline constexpr std::uint32_t polls_between_checks = 256;

TUTTI_INLINE std::uint32_t thread_index() {
  return threadIdx.x;
}
TUTTI_INLINE std::uint32_t thread_count() {
  return blockDim.x;
}
TUTTI_INLINE void barrier() {
  __syncthreads();
}
/// A barrier that tells every thread whether all of them passed true.
TUTTI_INLINE bool barrier_all(bool value) {
  return __syncthreads_and(value ? 1 : 0) != 0;
}
TUTTI_INLINE void pause(std::uint32_t /*polls*/) {}
TUTTI_INLINE std::uint32_t bit_width(std::uint32_t value) {
  return 32 - __clz(static_cast<int>(value));
}

#else

inline constexpr std::uint32_t warp_width = 1;
inline constexpr std::uint32_t polls_between_checks = 16;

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
TUTTI_INLINE std::uint32_t bit_width(std::uint32_t value) {
  return std::bit_width(value);
}
/// Spins briefly, then lets other ranks have the core, then sleeps.
inline void pause(std::uint32_t polls) {
  if (polls > 20'000) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  } else if (polls > 200) {
    std::this_thread::yield();
  }
}

#endif

#if defined(__CUDACC__) && !defined(__HIP__)

#define TUTTI_HELPER_WARPS
/// A barrier among `threads` threads, in whole warps, that tells them whether all passed true.
template <int Id>
TUTTI_INLINE bool gate(std::uint32_t threads, bool value) {
  std::uint32_t all;
  __syncwarp();
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.and.aligned.pred p, %2, %3, p; selp.u32 %0, 1, 0, p; }"
      : "=r"(all)
      : "r"(value ? 1 : 0), "n"(Id), "r"(threads)
      : "memory");
  return all != 0;
}
/// A barrier among the threads that open a wave.
TUTTI_INLINE void converge() {
  __syncwarp();
}
TUTTI_INLINE void count_bytes(std::uint64_t* total, std::uint32_t bytes) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(total), "l"(std::uint64_t{bytes}));
}
TUTTI_INLINE bool warp_all(bool value) {
  return __all_sync(~0U, value) != 0;
}
/// A kernel may start before the one ahead of it in the stream has finished, and must not read its results until this.
TUTTI_INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Sees a peer's latest write, and orders nothing.
TUTTI_INLINE std::uint32_t load_flag(const std::uint32_t* flag) {
  std::uint32_t value;
  asm volatile("ld.relaxed.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}
/// Follows the loads whose values the block used before its last barrier. It needs no fence.
TUTTI_INLINE void store_flag(std::uint32_t* flag, std::uint32_t value) {
  asm volatile("st.relaxed.sys.global.u32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}
TUTTI_INLINE std::uint64_t load_acquire(const std::uint64_t* flag) {
  std::uint64_t value;
  asm volatile("ld.acquire.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(flag) : "memory");
  return value;
}
/// Follows all that the block wrote before its last barrier.
TUTTI_INLINE void store_release(std::uint64_t* flag, std::uint64_t value) {
  asm volatile("st.release.sys.global.u64 [%0], %1;" ::"l"(flag), "l"(value) : "memory");
}
/// Each half of a line is read and written whole.
TUTTI_INLINE Vector load_line(const Vector* line) {
  Vector v;
  asm volatile(
      "{ .reg .b64 a, b; ld.relaxed.sys.global.v2.b64 {a, b}, [%4]; mov.b64 {%0, %1}, a; mov.b64 {%2, %3}, b; }"
      : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
      : "l"(line)
      : "memory");
  return v;
}
TUTTI_INLINE void store_line(Vector* line, Vector v) {
  asm volatile(
      "{ .reg .b64 a, b; mov.b64 a, {%1, %2}; mov.b64 b, {%3, %4}; st.relaxed.sys.global.v2.b64 [%0], {a, b}; }" ::"l"(
          line),
      "r"(v.word[0]), "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3])
      : "memory");
}

// The eight threads of a 128-byte frame access it in one instruction, which NVLink and the L2 cache keep whole.
struct FrameUnit {
  Vector data;
};
TUTTI_INLINE std::uint32_t frame_mask() {
  return 0xffU << (threadIdx.x & 24);
}
TUTTI_INLINE bool any_in_frame(bool value) {
  return __any_sync(frame_mask(), value) != 0;
}
TUTTI_INLINE void store_frame(Vector* message, std::uint32_t unit, Vector v) {
  __syncwarp(frame_mask());
  store_line(message + unit, v);
}
TUTTI_INLINE FrameUnit load_frame(const Vector* message, std::uint32_t unit) {
  __syncwarp(frame_mask());
  return {load_line(message + unit)};
}
/// The first eight bytes of the frame's last unit.
TUTTI_INLINE std::uint64_t flags_of_frame(const FrameUnit& unit) {
  return __shfl_sync(frame_mask(), std::uint64_t{unit.data.word[1]} << 32 | unit.data.word[0], 7, 8);
}

/// Data that streams through once should leave the L2 cache first, so that the FIFOs stay in it.
using CacheHint = std::uint64_t;
TUTTI_INLINE CacheHint cache_hint(bool streams) {
  CacheHint first;
  CacheHint normal;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
  return streams ? first : normal;
}
TUTTI_INLINE Vector load_data(const std::byte* aligned, CacheHint hint) {
  Vector v;
  asm volatile("ld.global.cg.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
               : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
               : "l"(aligned), "l"(hint));
  return v;
}
TUTTI_INLINE void store_data(std::byte* aligned, Vector v, CacheHint hint) {
  asm volatile("st.global.cg.L2::cache_hint.v4.u32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(aligned), "r"(v.word[0]),
               "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3]), "l"(hint));
}

#else  // The same contracts from the compiler's own atomics, which HIP also takes at system scope.

TUTTI_INLINE void await_earlier_kernels() {}
TUTTI_INLINE void converge() {
  barrier();
}
TUTTI_INLINE void count_bytes(std::uint64_t* total, std::uint32_t bytes) {
  __atomic_fetch_add(total, bytes, __ATOMIC_RELAXED);
}

TUTTI_INLINE std::uint32_t load_flag(const std::uint32_t* flag) {
  return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}
TUTTI_INLINE void store_flag(std::uint32_t* flag, std::uint32_t value) {
  __atomic_store_n(flag, value, __ATOMIC_RELEASE);
}
TUTTI_INLINE std::uint64_t load_acquire(const std::uint64_t* flag) {
  return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}
TUTTI_INLINE void store_release(std::uint64_t* flag, std::uint64_t value) {
  __atomic_store_n(flag, value, __ATOMIC_RELEASE);
}
TUTTI_INLINE Vector load_line(const Vector* line) {
  const auto* halves = reinterpret_cast<const std::uint64_t*>(line);
  const std::uint64_t a = __atomic_load_n(halves, __ATOMIC_RELAXED);
  const std::uint64_t b = __atomic_load_n(halves + 1, __ATOMIC_RELAXED);
  using Word = std::uint32_t;
  return {{static_cast<Word>(a), static_cast<Word>(a >> 32), static_cast<Word>(b), static_cast<Word>(b >> 32)}};
}
TUTTI_INLINE void store_line(Vector* line, Vector v) {
  auto* halves = reinterpret_cast<std::uint64_t*>(line);
  __atomic_store_n(halves, std::uint64_t{v.word[1]} << 32 | v.word[0], __ATOMIC_RELAXED);
  __atomic_store_n(halves + 1, std::uint64_t{v.word[3]} << 32 | v.word[2], __ATOMIC_RELAXED);
}

// Here a frame is not known to arrive whole, so its flags are released after its data and acquired before it.
struct FrameUnit {
  std::uint64_t flags;
  Vector data;
};
TUTTI_INLINE bool any_in_frame(bool value) {
  return value;
}
TUTTI_INLINE void store_frame(Vector* message, std::uint32_t unit, Vector v) {
  if (unit % 8 != 7) store_line(message + unit, v);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  if (unit % 8 == 7) store_line(message + unit, v);
}
TUTTI_INLINE FrameUnit load_frame(const Vector* message, std::uint32_t unit) {
  return {load_acquire(reinterpret_cast<const std::uint64_t*>(message + (unit | 7))), load_line(message + unit)};
}
TUTTI_INLINE std::uint64_t flags_of_frame(const FrameUnit& unit) {
  return unit.flags;
}

#ifdef __HIP__
using DataPointee = Vector;
#else  // GCC 12 merges an access that it knows to be aligned with its unaligned twin, and CPUs gain nothing from it.
using DataPointee = std::byte;
#endif
struct CacheHint {};
TUTTI_INLINE CacheHint cache_hint(bool /*streams*/) {
  return {};
}
TUTTI_INLINE Vector load_data(const std::byte* address, CacheHint /*hint*/) {
  Vector v;
  __builtin_memcpy(&v, reinterpret_cast<const DataPointee*>(address), sizeof v);
  return v;
}
TUTTI_INLINE void store_data(std::byte* address, Vector v, CacheHint /*hint*/) {
  __builtin_memcpy(reinterpret_cast<DataPointee*>(address), &v, sizeof v);
}

#endif

}  // namespace tutti::kernels
