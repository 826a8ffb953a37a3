#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/small_float.hpp"

namespace tutti::kernels {

/// The number that an element stands for, in the type that a step computes in: float for the small floats.
template <class T>
TUTTI_ANYWHERE auto widen(T element) {
  if constexpr (std::is_arithmetic_v<T>) {
    return element;
  } else {
    return element.to_float();
  }
}

template <class T>
using Wide = decltype(widen(T{}));

template <class T>
TUTTI_ANYWHERE T narrow(Wide<T> number) {
  if constexpr (std::is_arithmetic_v<T>) {
    return number;
  } else {
    return T::from(number);
  }
}

/// Calls visit(T{}) with the C++ type of `type`.
#if defined(__CUDACC__) && !defined(__HIP__)
#pragma nv_exec_check_disable
#endif
template <class Visit>
TUTTI_ANYWHERE inline __attribute__((always_inline)) auto with_element(DataType type, Visit visit) {
  // clang-format off
  switch (type) {
    case DataType::i8: return visit(std::int8_t{});
    case DataType::u8: return visit(std::uint8_t{});
    case DataType::i32: return visit(std::int32_t{});
    case DataType::u32: return visit(std::uint32_t{});
    case DataType::i64: return visit(std::int64_t{});
    case DataType::u64: return visit(std::uint64_t{});
    case DataType::f16: return visit(Half{});
    case DataType::f32: return visit(float{});
    case DataType::f64: return visit(double{});
    case DataType::bf16: return visit(Bfloat16{});
    case DataType::e4m3: return visit(E4m3{});
    case DataType::e5m2: break;
  }
  // clang-format on
  return visit(E5m2{});
}

}  // namespace tutti::kernels
