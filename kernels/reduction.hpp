#pragma once

#include "kernels/accumulator.hpp"

// What a wave does to its data. Only this depends on the type, so one kernel serves them all.
//
// As in NCCL, an average divides floats before it adds them, so that their sum cannot overflow. For integers, and to
// round only once, it divides afterwards.
namespace tutti::kernels {

TUTTI_OUTLINE Vector scaled(Vector vector, DataType type, Scaling scaling, std::uint32_t ranks, std::uint64_t factor,
                            const std::byte* factor_address) {
  return with_element(type, [&](auto element) {
    using T = decltype(element);
    if (scaling == Scaling::divided) return Accumulator<T>::divide(vector, ranks);
    struct Bits {
      T at[sizeof factor / sizeof(T)];
    };
    const T* stored = reinterpret_cast<const T*>(factor_address);
    return Accumulator<T>(vector).times(widen(stored == nullptr ? same_bits<Bits>(factor).at[0] : *stored));
  });
}

/// What a vector of a rank's input contributes, where the call scales it.
TUTTI_INLINE Vector scaled(Vector vector, const Arithmetic& how) {
  return scaled(vector, how.type, how.scaling, how.ranks, how.factor, how.factor_address);
}

TUTTI_INLINE Vector contribution_of(Vector input, const Arithmetic& how) {
  return __builtin_expect(how.scaling == Scaling::none, 1) ? input : scaled(input, how);
}

TUTTI_INLINE bool divides_last(const Arithmetic& arithmetic, bool completes) {
  return arithmetic.op == ReduceOp::avg && arithmetic.scaling == Scaling::none && completes;
}

/// Holds any accumulator between two batches. Few waves have several, so it is kept out of the registers.
class Partial {
 public:
  template <class Sum>
  TUTTI_INLINE void keep(const Sum& sum) {
    const auto given = same_bits<Words<Sum>>(sum);
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < sizeof(Sum) / 4; ++i) words_[i] = given.at[i];
  }
  template <class Sum>
  TUTTI_INLINE void restore(Sum& sum) const {
    Words<Sum> kept;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < sizeof(Sum) / 4; ++i) kept.at[i] = words_[i];
    sum = same_bits<Sum>(kept);
  }

 private:
  template <class Sum>
  struct Words {
    std::uint32_t at[sizeof(Sum) / 4];
  };

  volatile std::uint32_t words_[sizeof(Accumulator<E4m3>) / 4];
};

/// The sources of a lane from `first` on, as many as a batch holds.
struct Batch {
  std::uint32_t first;
  std::uint32_t sources;  ///< Of the whole lane.
  bool completes;
};

/// Reduces a batch for `Rows` vectors. The last batch gives `results`; only one row can take several.
template <int Rows, int Width>
TUTTI_INLINE void fold(const Arithmetic& arithmetic, Batch batch, const Vector (&operands)[Rows][Width],
                       Partial& partial, Vector (&results)[Rows]) {
  with_element(arithmetic.type, [&](auto element) TUTTI_INLINE_LAMBDA {
    using Sum = Accumulator<decltype(element)>;
    Sum::with_operation(arithmetic.op, [&](auto operation) TUTTI_INLINE_LAMBDA {
      TUTTI_UNROLL
      for (int row = 0; row < Rows; ++row) {
        Sum sum(here(operands[row][0]));
        if (Rows == 1 && __builtin_expect(batch.first > 0, 0)) {
          const Sum next = sum;
          partial.restore(sum);
          sum.combine(next, operation);
        }
        TUTTI_UNROLL
        for (std::uint32_t i = 1; i < Width; ++i) {
          if (batch.first + i >= batch.sources) break;
          sum.combine(Sum(here(operands[row][i])), operation);
        }
        if (Rows == 1 && __builtin_expect(batch.first + Width < batch.sources, 0)) return partial.keep(sum);
        const bool divides = operation.adds && divides_last(arithmetic, batch.completes);
        results[row] = __builtin_expect(divides, 0) ? sum.average(arithmetic.ranks) : sum.result();
      }
    });
  });
}

}  // namespace tutti::kernels
