#pragma once

#include "kernels/platform/thread_block.hpp"

#define TUTTI_GLOBAL __attribute__((address_space(1)))
#include "kernels/platform/atomics.hpp"

// For gfx9, where a wavefront's 64 lanes run in step and one counter follows both its loads and its stores.
// Mailboxes must come from allocate_peer_memory(): within a kernel, the L2 cache keeps no other memory coherent.
namespace tutti::kernels {

inline constexpr std::uint32_t warp_width = 64;

/// A barrier does not wait for memory, and a release waits only for its own wavefront's accesses. So every wavefront
/// finishes its own before a barrier, after which any thread may signal for the block.
TUTTI_INLINE void finish_accesses() {
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
}
TUTTI_INLINE void barrier() {
  finish_accesses();
  __syncthreads();
}
TUTTI_INLINE bool barrier_all(bool value) {
  finish_accesses();
  return __syncthreads_and(value ? 1 : 0) != 0;
}
TUTTI_INLINE void converge() {
  __syncthreads();
}
/// Leaves the SIMD to the wavefronts that share it, for 64 cycles.
TUTTI_INLINE void pause(std::uint32_t /*polls*/) {
  __builtin_amdgcn_s_sleep(1);
}

// Relaxed, since an acquire would invalidate the L2 cache and a release would write it back.
template <class Word>
TUTTI_INLINE Word load_flag(const Word* flag) {
  return __atomic_load_n(global(flag), __ATOMIC_RELAXED);
}
template <class Word, class Value>
TUTTI_INLINE void store_flag(Word* flag, Value value) {
  __atomic_store_n(global(flag), Word{value}, __ATOMIC_RELAXED);
}

TUTTI_INLINE bool warp_all(bool value) {
  return __all(value ? 1 : 0) != 0;
}
TUTTI_INLINE std::uint32_t shuffle(std::uint32_t value, std::uint32_t from_lane) {
  return __shfl(value, static_cast<int>(from_lane));
}
TUTTI_INLINE bool any_in_frame(bool value) {
  return (__ballot(value ? 1 : 0) >> (thread_index() & 56) & 0xff) != 0;
}

// Data passes through once, so it is to stay in no cache.
using NativeVector = std::uint32_t __attribute__((ext_vector_type(4), may_alias));
TUTTI_INLINE Vector load_data(const std::byte* aligned, bool /*streams*/ = false) {
  const NativeVector v = __builtin_nontemporal_load(global(reinterpret_cast<const NativeVector*>(aligned)));
  return {{v.x, v.y, v.z, v.w}};
}
TUTTI_INLINE void store_data(std::byte* aligned, Vector v, bool /*streams*/ = false) {
  const NativeVector native{v.word[0], v.word[1], v.word[2], v.word[3]};
  __builtin_nontemporal_store(native, global(reinterpret_cast<NativeVector*>(aligned)));
}

}  // namespace tutti::kernels
