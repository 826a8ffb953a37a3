#pragma once

#include "kernels/platform/thread_block.hpp"

namespace tutti::kernels {

inline constexpr std::uint32_t warp_width = 32;

TUTTI_INLINE void barrier() {
  __syncthreads();
}
/// A barrier that tells every thread whether all of them passed true.
TUTTI_INLINE bool barrier_all(bool value) {
  return __syncthreads_and(value ? 1 : 0) != 0;
}
TUTTI_INLINE void pause(std::uint32_t /*polls*/) {}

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
TUTTI_INLINE void count_bytes(std::uint64_t* total, std::uint64_t bytes) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(total), "l"(bytes));
}
/// Adds one to a count that only this GPU uses, after all that the block wrote before its last barrier.
TUTTI_INLINE void count_block(std::uint64_t* blocks) {
  asm volatile("red.release.gpu.global.add.u64 [%0], 1;" ::"l"(blocks) : "memory");
}
TUTTI_INLINE std::uint32_t shuffle(std::uint32_t value, std::uint32_t from_lane) {
  return __shfl_sync(~0U, value, static_cast<int>(from_lane));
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

/// Lets the next kernel start, and take multiprocessors. So no thread of the block may still wait for a kernel that
/// has yet to start.
TUTTI_INLINE void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// The same value, on which the compiler may not start work earlier. It would, and run out of registers.
TUTTI_INLINE Vector here(Vector v) {
  asm volatile("" : "+r"(v.word[0]), "+r"(v.word[1]), "+r"(v.word[2]), "+r"(v.word[3]));
  return v;
}

TUTTI_INLINE std::uint32_t here(std::uint32_t value) {
  asm volatile("" : "+r"(value));
  return value;
}
template <class T>
TUTTI_INLINE T* here(T* address) {
  asm volatile("" : "+l"(address));
  return address;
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
TUTTI_INLINE std::uint64_t load_flag(const std::uint64_t* flag) {
  std::uint64_t value;
  asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(flag) : "memory");
  return value;
}
TUTTI_INLINE void store_flag(std::uint64_t* flag, std::uint64_t value) {
  asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(flag), "l"(value) : "memory");
}
/// Of two ranks that each store, fence and load, at least one sees the other's store, if one's fence is the slow one.
/// A real fence would take a quarter of a middling call, so the slow one instead outlasts any store that is on its way.
TUTTI_INLINE void quick_fence() {}
TUTTI_INLINE void slow_fence() {
  asm volatile("fence.sc.sys;" ::: "memory");
  for (int millisecond = 0; millisecond < 5; ++millisecond) __nanosleep(1'000'000);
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
/// Likewise, for a flag that only this GPU reads.
TUTTI_INLINE void store_release_on_gpu(std::uint64_t* flag, std::uint64_t value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(flag), "l"(value) : "memory");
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

TUTTI_INLINE std::uint64_t evict_first() {
  std::uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}
/// Data that `streams` through once leaves the L2 cache first, so that the FIFOs stay in it.
TUTTI_INLINE Vector load_data(const std::byte* aligned, bool streams = false) {
  Vector v;
  if (streams) {
    asm volatile("ld.global.cg.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
                 : "l"(aligned), "l"(evict_first()));
  } else {
    asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
                 : "l"(aligned));
  }
  return v;
}
TUTTI_INLINE void store_data(std::byte* aligned, Vector v, bool streams = false) {
  if (streams) {
    asm volatile("st.global.cg.L2::cache_hint.v4.u32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(aligned), "r"(v.word[0]),
                 "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3]), "l"(evict_first()));
  } else {
    asm volatile("st.global.cg.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(aligned), "r"(v.word[0]), "r"(v.word[1]),
                 "r"(v.word[2]), "r"(v.word[3]));
  }
}

}  // namespace tutti::kernels
