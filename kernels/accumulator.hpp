#pragma once

#include <type_traits>

#include "kernels/element.hpp"
#include "kernels/platform.hpp"

namespace tutti::kernels {

/// Reduces packs of bytes element by element, and rounds once at the end.
template <class T, class Pack = Vector>
class Accumulator {
 public:
  struct Add;

  Accumulator() = default;
  TUTTI_INLINE explicit Accumulator(const Pack& pack) {
    const auto elements = same_bits<Elements>(pack);
    TUTTI_UNROLL
    for (int i = 0; i < count; ++i) numbers_[i] = widen(elements.at[i]);
  }

  /// Calls visit(operation) with what combine() needs for `op`.
  template <class Visit>
  TUTTI_INLINE static void with_operation(ReduceOp op, Visit visit) {
    if (__builtin_expect(op == ReduceOp::sum || op == ReduceOp::avg, 1)) return visit(Add{});
    if (op == ReduceOp::prod) return visit(Multiply{});
    visit(Extreme{op == ReduceOp::max});
  }

  template <class Operation>
  TUTTI_INLINE void combine(const Accumulator& other, Operation operation) {
    TUTTI_UNROLL
    for (int i = 0; i < count; ++i) numbers_[i] = static_cast<Number>(operation(numbers_[i], other.numbers_[i]));
  }

  [[nodiscard]] TUTTI_INLINE Pack result() const {
    Elements elements;
    TUTTI_UNROLL
    for (int i = 0; i < count; ++i) elements.at[i] = narrow<T>(numbers_[i]);
    return same_bits<Pack>(elements);
  }

  /// A float that is narrower than its sum is still rounded only once.
  [[nodiscard]] TUTTI_INLINE Pack average(std::uint32_t ranks) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return divide(result(), ranks);
    } else {
      return times(1.0F / static_cast<float>(ranks));
    }
  }

  TUTTI_INLINE static Pack divide(Pack pack, std::uint32_t ranks) {
    using Divisor = decltype(+Number{});  // Wide enough for any number of ranks.
    Accumulator quotient(pack);
    if constexpr (std::is_floating_point_v<Number>) {  // A power of two has an exact reciprocal, which is far cheaper.
      if ((ranks & (ranks - 1)) == 0) return quotient.times(1 / static_cast<Number>(ranks));
    }
    TUTTI_UNROLL
    for (Number& number : quotient.numbers_) number = static_cast<Number>(number / static_cast<Divisor>(ranks));
    return quotient.result();
  }

  [[nodiscard]] TUTTI_INLINE Pack times(Wide<T> factor) const {
    Accumulator product = *this;
    TUTTI_UNROLL
    for (Number& number : product.numbers_) number = static_cast<Number>(Multiply{}(number, factor));
    return product.result();
  }

 private:
  static constexpr int count = sizeof(Pack) / sizeof(T);
  struct Elements {
    T at[count];
  };
  using Number = Wide<T>;
  /// Integers wrap around, which only unsigned arithmetic promises.
  using Wrapping =
      typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::common_type<Number>>::type;

 public:
  struct Add {
    TUTTI_INLINE auto operator()(Number a, Number b) const {
      return static_cast<Wrapping>(a) + static_cast<Wrapping>(b);
    }
  };

 private:
  struct Multiply {
    TUTTI_INLINE auto operator()(Number a, Number b) const {
      return static_cast<Wrapping>(a) * static_cast<Wrapping>(b);
    }
  };
  struct Extreme {
    bool wants_max;

    TUTTI_INLINE Number operator()(Number a, Number b) const {
      const Number same = a;
      return (wants_max ? b > a : b < a) || a != same ? b : a;  // A NaN loses.
    }
  };

  Number numbers_[count];
};

}  // namespace tutti::kernels
