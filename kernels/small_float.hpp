#pragma once

#include <cstdint>
#include <cstring>

#include "algorithms/wave.hpp"

#if defined(__CUDACC__) && !defined(__HIP__)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

namespace tutti::kernels {

template <class To, class From>
TUTTI_ANYWHERE inline To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __HIP__
  __builtin_memcpy(&to, &from, sizeof to);
#else
  memcpy(static_cast<void*>(&to), &from, sizeof to);
#endif
  return to;
}

/// A float of 8 or 16 bits. Rounding is to nearest even; the 8-bit formats saturate, as they do in NCCL.
template <class Bits, int ExponentBits>
struct SmallFloat {
  Bits bits;

  static constexpr int width = 8 * sizeof(Bits);
  static constexpr int mantissa_bits = width - 1 - ExponentBits;

  TUTTI_ANYWHERE static SmallFloat from(float value) {
#if defined(__CUDA_ARCH__) && !defined(__HIP__)
    if constexpr (width == 8) {
      return {__nv_cvt_float_to_fp8(value, __NV_SATFINITE, ExponentBits == 4 ? __NV_E4M3 : __NV_E5M2)};
    } else if constexpr (ExponentBits == 5) {
      return {__half_as_ushort(__float2half_rn(value))};
    } else {
      return {__bfloat16_as_ushort(__float2bfloat16_rn(value))};
    }
#else
    const auto wide = same_bits<std::uint32_t>(value);
    return {static_cast<Bits>((wide >> 31 << (width - 1)) | round_magnitude(wide & 0x7fffffff))};
#endif
  }

  [[nodiscard]] TUTTI_ANYWHERE float to_float() const {
    if constexpr (ExponentBits == 8) {
      return same_bits<float>(std::uint32_t{bits} << 16);
    } else {
#if defined(__CUDA_ARCH__) && !defined(__HIP__)
      if constexpr (ExponentBits == 4) {
        return __half2float(__nv_cvt_fp8_to_halfraw(bits, __NV_E4M3));
      } else {
        return __half2float(__ushort_as_half(bits << (16 - width)));
      }
#else
      return same_bits<float>(std::uint32_t{bits} >> (width - 1) << 31 | widen_magnitude(bits & nan));
#endif
    }
  }

 private:
  static constexpr int dropped_bits = 23 - mantissa_bits;
  static constexpr std::uint32_t rebias = (128U - (1U << (ExponentBits - 1))) << 23;
  static constexpr std::uint32_t float_infinity = 0x7f800000;
  static constexpr std::uint32_t nan = (1U << (width - 1)) - 1;
  static constexpr std::uint32_t infinity = nan >> mantissa_bits << mantissa_bits;
  static constexpr std::uint32_t largest = (ExponentBits == 4 ? nan : infinity) - 1;  // E4M3 has no infinity.
  /// The float whose last bit is worth this format's smallest subnormal.
  static constexpr std::uint32_t subnormal_scale = rebias + ((dropped_bits + 1U) << 23);

  TUTTI_ANYWHERE static std::uint32_t round_magnitude(std::uint32_t wide) {
    if (wide > float_infinity) return nan;
    if (ExponentBits < 8 && wide < rebias + (1U << 23)) {
      return same_bits<std::uint32_t>(same_bits<float>(wide) + same_bits<float>(+subnormal_scale)) - subnormal_scale;
    }
    const std::uint32_t odd = wide >> dropped_bits & 1;
    const std::uint32_t rounded = (wide - rebias + (1U << (dropped_bits - 1)) - 1 + odd) >> dropped_bits;
    constexpr std::uint32_t overflow = width == 8 ? largest : infinity;
    return rounded > largest ? overflow : rounded;
  }

  TUTTI_ANYWHERE static std::uint32_t widen_magnitude(std::uint32_t narrow) {
    if (narrow > largest) return narrow == infinity ? float_infinity : 0x7fffffff;
    if (narrow >> mantissa_bits != 0) return (narrow << dropped_bits) + rebias;
    return same_bits<std::uint32_t>(same_bits<float>(subnormal_scale + narrow) - same_bits<float>(+subnormal_scale));
  }
};

using Half = SmallFloat<std::uint16_t, 5>;
using Bfloat16 = SmallFloat<std::uint16_t, 8>;
using E4m3 = SmallFloat<std::uint8_t, 4>;
using E5m2 = SmallFloat<std::uint8_t, 5>;

}  // namespace tutti::kernels
