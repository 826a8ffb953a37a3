#pragma once

#include "kernels/accumulator.hpp"

// What a wave does to its data. Only this depends on the type, so one kernel serves them all. Sums of floats of 16 and
// 32 bits are inlined. The rest share one function, since inlining them too makes a kernel six times as long.
//
// As in NCCL, an average divides floats before it adds them, so that their sum cannot overflow. For integers, and to
// round only once, it divides afterwards.
namespace tutti::kernels {

template <class T>
TUTTI_INLINE T low_bytes(std::uint64_t bits) {
  struct Padded {
    T element;
    std::byte rest[2 * sizeof bits - sizeof(T)];
  };
  const std::uint64_t words[2] = {bits, 0};
  return same_bits<Padded>(words).element;
}

template <class T>
TUTTI_INLINE Vector scaled_as(Vector vector, const Arithmetic& how) {
  if (how.scaling == Scaling::divided) return Accumulator<T>::divide(vector, how.ranks);
  const T* stored = reinterpret_cast<const T*>(how.factor_address);
  return Accumulator<T>(vector).times(widen(stored == nullptr ? low_bytes<T>(how.factor) : *stored));
}

TUTTI_OUTLINE Vector scaled(Vector vector, Arithmetic how) {
  return with_element(how.type,
                      [&](auto element) TUTTI_INLINE_LAMBDA { return scaled_as<decltype(element)>(vector, how); });
}

/// What a vector of a rank's input adds.
TUTTI_INLINE Vector contribution_of(Vector input, const Arithmetic& how) {
  return __builtin_expect(how.scaling == Scaling::none, 1) ? input : scaled(input, how);
}

TUTTI_INLINE bool divides_last(const Arithmetic& arithmetic, bool completes) {
  return arithmetic.op == ReduceOp::avg && arithmetic.scaling == Scaling::none && completes;
}

/// Holds any accumulator between two batches.
struct Partial {
  alignas(16) std::byte bytes[sizeof(Accumulator<E4m3>)];
};

/// The sources of a lane from `first` on, as many as a batch holds.
struct Batch {
  std::uint32_t first;
  std::uint32_t sources;  ///< Of the whole lane.
  bool completes;
  std::uint32_t to_scale = 0;  ///< A bit for each operand that is still a rank's plain input.
};

/// Leaves each row's result in its first operand.
TUTTI_OUTLINE void fold_any(Arithmetic how, Batch batch, Vector* operands, std::uint32_t rows, std::uint32_t width,
                            Partial* partial) {
  const std::uint32_t count = least(batch.sources - batch.first, width);
  with_element(how.type, [&](auto element) TUTTI_INLINE_LAMBDA {
    using T = decltype(element);
    using Sum = Accumulator<T>;
    TUTTI_ROLLED
    for (Vector* row = operands; row != operands + rows * width; row += width) {
      Sum sum{};
      if (batch.first > 0) sum = *reinterpret_cast<const Sum*>(partial);
      TUTTI_ROLLED
      for (std::uint32_t i = 0; i < count; ++i) {
        const Sum next((batch.to_scale >> i & 1) != 0 ? scaled_as<T>(row[i], how) : row[i]);
        if (batch.first + i == 0) {
          sum = next;
        } else {
          Sum::with_operation(how.op, [&](auto operation) TUTTI_INLINE_LAMBDA { sum.combine(next, operation); });
        }
      }
      if (batch.first + count < batch.sources) {
        *reinterpret_cast<Sum*>(partial) = sum;
      } else {
        *row = divides_last(how, batch.completes) ? sum.average(how.ranks) : sum.result();
      }
    }
  });
}

template <class T, int Rows, int Width>
TUTTI_INLINE void add_up(std::uint32_t count, const Vector (&operands)[Rows][Width], Vector (&results)[Rows]) {
  using Sum = Accumulator<T>;
  Sum sums[Rows] = {};
  TUTTI_UNROLL
  for (std::uint32_t i = 0; i < Width; ++i) {
    if (i >= 2 && i >= count) break;
    TUTTI_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Sum next(here(operands[row][i]));
      i == 0 ? void(sums[row] = next) : sums[row].combine(next, typename Sum::Add{});
    }
  }
  TUTTI_UNROLL
  for (int row = 0; row < Rows; ++row) results[row] = sums[row].result();
}

/// Reduces a batch for `Rows` vectors. The last batch gives `results`; only one row can take several.
template <int Rows, int Width>
TUTTI_INLINE void fold(const Arithmetic& how, Batch batch, const Vector (&operands)[Rows][Width], Partial& partial,
                       Vector (&results)[Rows]) {
  const bool adds = how.op == ReduceOp::sum || (how.op == ReduceOp::avg && how.scaling != Scaling::none);
  if (__builtin_expect(adds && batch.to_scale == 0 && batch.sources <= Width, 1)) {
    if (how.type == DataType::f32) return add_up<float>(batch.sources, operands, results);
    if (how.type == DataType::bf16) return add_up<Bfloat16>(batch.sources, operands, results);
    if (how.type == DataType::f16) return add_up<Half>(batch.sources, operands, results);
  }
  struct {
    Vector at[Rows * Width];  // The compiler would merge a bare array with others, and move them to memory too.
  } in_memory;
  TUTTI_UNROLL
  for (int i = 0; i < Rows * Width; ++i) in_memory.at[i] = operands[i / Width][i % Width];
  fold_any(how, batch, in_memory.at, Rows, Width, &partial);
  TUTTI_UNROLL
  for (int row = 0; row < Rows; ++row) results[row] = in_memory.at[row * Width];
}

}  // namespace tutti::kernels
