#pragma once

#include <cstdint>

#include "kernels/launch.hpp"

// What HIP and the host make of the compiler's own atomics, which HIP takes at system scope.
// The includer defines TUTTI_INLINE, and TUTTI_GLOBAL as the address space of all but a block's own memory.
namespace tutti::kernels {

template <class T>
TUTTI_INLINE TUTTI_GLOBAL T* global(T* address) {
  return (TUTTI_GLOBAL T*)address;  // No named cast changes the address space.
}

template <class T>
TUTTI_INLINE T here(T value) {
  return value;
}
TUTTI_INLINE void await_earlier_kernels() {}
TUTTI_INLINE void admit_next_kernel() {}
TUTTI_INLINE void count_bytes(std::uint64_t* total, std::uint64_t bytes) {
  __atomic_fetch_add(global(total), bytes, __ATOMIC_RELAXED);
}
TUTTI_INLINE void count_block(std::uint64_t* blocks) {
  __atomic_fetch_add(global(blocks), 1, __ATOMIC_RELEASE);
}
#pragma GCC diagnostic push
#ifdef __SANITIZE_THREAD__
#pragma GCC diagnostic ignored "-Wtsan"  // It cannot follow a fence, and no data depends on this one.
#endif
TUTTI_INLINE void quick_fence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
#pragma GCC diagnostic pop
TUTTI_INLINE void slow_fence() {
  quick_fence();
}

TUTTI_INLINE std::uint64_t load_acquire(const std::uint64_t* flag) {
  return __atomic_load_n(global(flag), __ATOMIC_ACQUIRE);
}
TUTTI_INLINE void store_release(std::uint64_t* flag, std::uint64_t value) {
  __atomic_store_n(global(flag), value, __ATOMIC_RELEASE);
}
TUTTI_INLINE void store_release_on_gpu(std::uint64_t* flag, std::uint64_t value) {
  store_release(flag, value);
}
TUTTI_INLINE Vector load_line(const Vector* line) {
  const auto* halves = global(reinterpret_cast<const std::uint64_t*>(line));
  const std::uint64_t a = __atomic_load_n(halves, __ATOMIC_RELAXED);
  const std::uint64_t b = __atomic_load_n(halves + 1, __ATOMIC_RELAXED);
  using Word = std::uint32_t;
  return {{static_cast<Word>(a), static_cast<Word>(a >> 32), static_cast<Word>(b), static_cast<Word>(b >> 32)}};
}
/// `Order` is that of the first half.
template <int Order = __ATOMIC_RELAXED>
TUTTI_INLINE void store_line(Vector* line, Vector v) {
  auto* halves = global(reinterpret_cast<std::uint64_t*>(line));
  __atomic_store_n(halves, std::uint64_t{v.word[1]} << 32 | v.word[0], Order);
  __atomic_store_n(halves + 1, std::uint64_t{v.word[3]} << 32 | v.word[2], __ATOMIC_RELAXED);
}

// Here a frame is not known to arrive whole, so its flags are released after its data and acquired before it.
struct FrameUnit {
  std::uint64_t flags;
  Vector data;
};
TUTTI_INLINE void store_frame(Vector* message, std::uint32_t unit, Vector v) {
  if (unit % 8 != 7) store_line(message + unit, v);
#ifdef __HIP__
  // A release covers all that its wavefront has issued. This keeps the compiler from issuing the last lane first.
  __builtin_amdgcn_wave_barrier();
#endif
  if (unit % 8 == 7) store_line<__ATOMIC_RELEASE>(message + unit, v);
}
TUTTI_INLINE FrameUnit load_frame(const Vector* message, std::uint32_t unit) {
  return {load_acquire(reinterpret_cast<const std::uint64_t*>(message + (unit | 7))), load_line(message + unit)};
}
TUTTI_INLINE std::uint64_t flags_of_frame(const FrameUnit& unit) {
  return unit.flags;
}

}  // namespace tutti::kernels
