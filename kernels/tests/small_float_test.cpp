#include "kernels/small_float.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/accumulator.hpp"

namespace tutti::kernels {
namespace {

/// The value of a positive, finite bit pattern, straight from the format's definition.
template <class T>
double defined_value(unsigned bits) {
  constexpr int exponent_bits = T::width - 1 - T::mantissa_bits;
  const int exponent = static_cast<int>(bits >> T::mantissa_bits);
  const double fraction = std::ldexp(bits % (1U << T::mantissa_bits), -T::mantissa_bits);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
}

template <class T>
void expect_exact_conversions(unsigned largest) {
  using Bits = decltype(T::bits);
  for (unsigned bits = 0; bits <= largest; ++bits) {
    const auto value = static_cast<float>(defined_value<T>(bits));
    ASSERT_EQ(T{static_cast<Bits>(bits)}.to_float(), value);
    ASSERT_EQ(T::from(value).bits, bits);
    ASSERT_EQ(T::from(-value).to_float(), -value);
    if (bits == largest) break;
    const auto halfway = static_cast<float>((value + defined_value<T>(bits + 1)) / 2);
    ASSERT_EQ(T::from(halfway).bits, bits + bits % 2) << "a tie goes to the even neighbour";
    ASSERT_EQ(T::from(std::nextafter(halfway, 0.0F)).bits, bits);
    ASSERT_EQ(T::from(std::nextafter(halfway, INFINITY)).bits, bits + 1);
  }
  EXPECT_TRUE(std::isnan(T::from(NAN).to_float()));
}

TEST(SmallFloat, EveryValueAndEveryTieConvertsExactly) {
  expect_exact_conversions<Half>(0x7bff);
  expect_exact_conversions<Bfloat16>(0x7f7f);
  expect_exact_conversions<E4m3>(0x7e);
  expect_exact_conversions<E5m2>(0x7b);
}

TEST(SmallFloat, SixteenBitsOverflowAndEightBitsSaturate) {
  EXPECT_EQ(Half::from(65520).to_float(), INFINITY);
  EXPECT_EQ(Bfloat16::from(-INFINITY).to_float(), -INFINITY);
  EXPECT_EQ(E4m3::from(1e9).to_float(), 448);
  EXPECT_EQ(E5m2::from(-INFINITY).to_float(), -57344);
}

TEST(Accumulator, RoundsOnceForAWholeStep) {
  const auto holding = [](float value) { return Vector{{Bfloat16::from(value).bits}}; };
  using Sum = Accumulator<Bfloat16>;
  Sum sum(holding(256));
  Sum::with_operation(ReduceOp::sum, [&](auto add) {
    for (int rank = 0; rank < 8; ++rank) sum.combine(Sum(holding(1)), add);
  });
  EXPECT_EQ(sum.result().word[0], Bfloat16::from(264).bits);
}

}  // namespace
}  // namespace tutti::kernels
