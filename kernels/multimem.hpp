#pragma once

#include "kernels/accumulator.hpp"
#include "kernels/multicast_launch.hpp"

// Every access to all copies of multicast memory. A GPU has an instruction for each, and the host loops.
namespace tutti::kernels {

#ifdef TUTTI_GPU

// Older GPUs get kernels too, which the runtime never launches.
#if __CUDA_ARCH__ >= 900
#define TUTTI_MULTIMEM(...) asm volatile(__VA_ARGS__)
#else
#define TUTTI_MULTIMEM(...) __trap()
#endif

#define TUTTI_LD_REDUCE "multimem.ld_reduce.relaxed.sys.global."
#define TUTTI_REDUCE(instructions)                                                    \
  TUTTI_MULTIMEM(instructions                                                         \
                 : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3]) \
                 : "l"(address)                                                       \
                 : "memory")
// Only floats of up to 32 bits have vector forms.
#define TUTTI_REDUCE_VECTOR(how) TUTTI_REDUCE(TUTTI_LD_REDUCE how " {%0, %1, %2, %3}, [%4];")
// clang-format off
#define TUTTI_REDUCE_WORDS(how)                       \
  TUTTI_REDUCE(TUTTI_LD_REDUCE how " %0, [%4];"       \
               TUTTI_LD_REDUCE how " %1, [%4 + 4];"   \
               TUTTI_LD_REDUCE how " %2, [%4 + 8];"   \
               TUTTI_LD_REDUCE how " %3, [%4 + 12];")
#define TUTTI_REDUCE_HALVES(how)                      \
  TUTTI_REDUCE("{ .reg .b64 a, b;"                    \
               TUTTI_LD_REDUCE how " a, [%4];"        \
               TUTTI_LD_REDUCE how " b, [%4 + 8];"    \
               "mov.b64 {%0, %1}, a; mov.b64 {%2, %3}, b; }")
// clang-format on
#define TUTTI_REDUCE_BY_OP(reduce, added, ordered) \
  if (op == ReduceOp::sum) {                       \
    reduce("add." added);                          \
  } else if (op == ReduceOp::max) {                \
    reduce("max." ordered);                        \
  } else {                                         \
    reduce("min." ordered);                        \
  }

/// Only for the types and operators of switches_reduce().
template <class T>
TUTTI_INLINE Vector load_reduced(const MulticastViews& views, std::uint64_t offset, [[maybe_unused]] ReduceOp op) {
  [[maybe_unused]] const std::byte* address = static_cast<std::byte*>(views.all) + offset;
  Vector v{};
  if constexpr (std::is_same_v<T, Half>) {
    TUTTI_REDUCE_BY_OP(TUTTI_REDUCE_VECTOR, "acc::f32.v4.f16x2", "v4.f16x2")
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    TUTTI_REDUCE_BY_OP(TUTTI_REDUCE_VECTOR, "acc::f32.v4.bf16x2", "v4.bf16x2")
  } else if constexpr (std::is_same_v<T, float>) {
    TUTTI_REDUCE_VECTOR("add.v4.f32");
  } else if constexpr (std::is_same_v<T, double>) {
    TUTTI_REDUCE_HALVES("add.f64");
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    TUTTI_REDUCE_BY_OP(TUTTI_REDUCE_WORDS, "u32", "s32")
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    TUTTI_REDUCE_BY_OP(TUTTI_REDUCE_WORDS, "u32", "u32")
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    TUTTI_REDUCE_BY_OP(TUTTI_REDUCE_HALVES, "u64", "s64")
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    TUTTI_REDUCE_BY_OP(TUTTI_REDUCE_HALVES, "u64", "u64")
  }
  return v;
}

/// Keeps every bit, whatever the type.
TUTTI_INLINE void store_to_all(const MulticastViews& views, std::uint64_t offset, [[maybe_unused]] Vector v) {
  [[maybe_unused]] std::byte* address = static_cast<std::byte*>(views.all) + offset;
  TUTTI_MULTIMEM("multimem.st.relaxed.sys.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(v.word[0]),
                 "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3])
                 : "memory");
}

/// Follows all that the block did before its last barrier.
TUTTI_INLINE void release_to_all(const MulticastViews& views, std::uint64_t offset,
                                 [[maybe_unused]] std::uint64_t flag) {
  [[maybe_unused]] std::byte* address = static_cast<std::byte*>(views.all) + offset;
  TUTTI_MULTIMEM("multimem.st.release.sys.global.b64 [%0], %1;" ::"l"(address), "l"(flag) : "memory");
}

/// PTX orders accesses through two addresses of the same memory only across this fence.
TUTTI_INLINE void order_views() {
  TUTTI_MULTIMEM("fence.proxy.alias;" ::: "memory");
}

#else

inline std::byte* const* copies_of(const MulticastViews& views) {
  return static_cast<std::byte* const*>(views.all);
}

template <class T>
Vector load_reduced(const MulticastViews& views, std::uint64_t offset, ReduceOp op) {
  std::byte* const* copy = copies_of(views);
  Accumulator<T> total(load_data(*copy + offset));
  Accumulator<T>::with_operation(op, [&](auto operation) {
    while (*++copy != nullptr) total.combine(Accumulator<T>(load_data(*copy + offset)), operation);
  });
  return total.result();
}

inline void store_to_all(const MulticastViews& views, std::uint64_t offset, Vector v) {
  for (std::byte* const* copy = copies_of(views); *copy != nullptr; ++copy) store_data(*copy + offset, v);
}

inline void release_to_all(const MulticastViews& views, std::uint64_t offset, std::uint64_t flag) {
  for (std::byte* const* copy = copies_of(views); *copy != nullptr; ++copy) {
    store_release(reinterpret_cast<std::uint64_t*>(*copy + offset), flag);
  }
}

inline void order_views() {}

#endif

}  // namespace tutti::kernels
