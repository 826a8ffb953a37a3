#pragma once

#include <type_traits>

#include "kernels/element.hpp"
#include "kernels/platform.hpp"

namespace tutti::kernels {

/// Reduces vectors element by element, and rounds once at the end.
template <class T>
class Accumulator {
 public:
  TUTTI_INLINE void start(Vector vector) {
    const auto elements = same_bits<Elements>(vector);
    TUTTI_UNROLL
    for (int i = 0; i < count; ++i) numbers_[i] = widen(elements.at[i]);
  }

  TUTTI_INLINE void add(Vector vector, ReduceOp op) {
    Accumulator other;
    other.start(vector);
    if (op == ReduceOp::sum || op == ReduceOp::avg) {
      combine(other, [](Number a, Number b) { return static_cast<Wrapping>(a) + static_cast<Wrapping>(b); });
    } else if (op == ReduceOp::prod) {
      combine(other, [](Number a, Number b) { return static_cast<Wrapping>(a) * static_cast<Wrapping>(b); });
    } else {
      const bool wants_max = op == ReduceOp::max;
      combine(other, [=](Number a, Number b) { return (wants_max ? b > a : b < a) || is_nan(a) ? b : a; });
    }
  }

  [[nodiscard]] TUTTI_INLINE Vector result() const {
    Elements elements;
    TUTTI_UNROLL
    for (int i = 0; i < count; ++i) elements.at[i] = narrow<T>(numbers_[i]);
    return same_bits<Vector>(elements);
  }

  /// A float that is narrower than its sum is still rounded only once.
  [[nodiscard]] TUTTI_INLINE Vector average(std::uint32_t ranks) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return divide(result(), ranks);
    } else {
      Accumulator quotient = *this;
      const float share = 1.0F / static_cast<float>(ranks);
      TUTTI_UNROLL
      for (Number& number : quotient.numbers_) number *= share;
      return quotient.result();
    }
  }

  TUTTI_OUTLINE static Vector divide(Vector vector, std::uint32_t ranks) {
    using Divisor = decltype(+Number{});  // Wide enough for any number of ranks.
    Accumulator quotient;
    quotient.start(vector);
    TUTTI_UNROLL
    for (Number& number : quotient.numbers_) number = static_cast<Number>(number / static_cast<Divisor>(ranks));
    return quotient.result();
  }

  TUTTI_OUTLINE static Vector multiply(Vector vector, std::uint64_t factor, const std::byte* factor_address) {
    const Vector bits{{static_cast<std::uint32_t>(factor), static_cast<std::uint32_t>(factor >> 32)}};
    const T element =
        factor_address == nullptr ? same_bits<Elements>(bits).at[0] : *reinterpret_cast<const T*>(factor_address);
    Accumulator product;
    Accumulator factors;
    product.start(vector);
    TUTTI_UNROLL
    for (Number& number : factors.numbers_) number = widen(element);
    product.combine(factors, [](Number a, Number b) { return static_cast<Wrapping>(a) * static_cast<Wrapping>(b); });
    return product.result();
  }

 private:
  static constexpr int count = sizeof(Vector) / sizeof(T);
  struct Elements {
    T at[count];
  };
  using Number = Wide<T>;
  /// Integers wrap around, which only unsigned arithmetic promises.
  using Wrapping =
      typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::common_type<Number>>::type;

  TUTTI_INLINE static bool is_nan(Number number) {
    const Number same = number;
    return number != same;
  }

  template <class Operation>
  TUTTI_INLINE void combine(const Accumulator& other, Operation operation) {
    TUTTI_UNROLL
    for (int i = 0; i < count; ++i) numbers_[i] = static_cast<Number>(operation(numbers_[i], other.numbers_[i]));
  }

  Number numbers_[count];
};

/// What one wave does to its data. As in NCCL, an average divides floats before it adds them, so that their sum
/// cannot overflow. For integers, and to round only once, it divides afterwards.
template <class T>
class Reduction {
 public:
  TUTTI_INLINE Reduction(const Launch& launch, const Wave& wave)
      : launch_(launch),
        only_copies_(wave.sources == 1),
        completes_(wave.completes),
        scaling_(wave.reads_input ? launch.scaling : Scaling::none) {}

  /// What a vector of the local buffer adds.
  [[nodiscard]] TUTTI_INLINE Vector contribution(Vector local) const {
    if (__builtin_expect(scaling_ == Scaling::none, 1)) return local;
    if (scaling_ == Scaling::divided) return Accumulator<T>::divide(local, launch_.site.ranks);
    return Accumulator<T>::multiply(local, launch_.factor, launch_.factor_address);
  }

  /// Takes the lane's next source.
  TUTTI_INLINE void take(Vector vector, bool is_first) {
    if (only_copies_) {
      copy_ = vector;
    } else if (is_first) {
      sum_.start(vector);
    } else {
      sum_.add(vector, launch_.op);
    }
  }

  [[nodiscard]] TUTTI_INLINE Vector result() const {
    if (only_copies_) return copy_;
    const bool divides = launch_.op == ReduceOp::avg && launch_.scaling == Scaling::none && completes_;
    return __builtin_expect(divides, 0) ? sum_.average(launch_.site.ranks) : sum_.result();
  }

 private:
  const Launch& launch_;
  bool only_copies_;
  bool completes_;
  Scaling scaling_;
  Vector copy_{};
  Accumulator<T> sum_{};
};

}  // namespace tutti::kernels
