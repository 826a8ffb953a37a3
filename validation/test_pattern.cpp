#include "validation/test_pattern.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/element.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

using kernels::narrow;
using kernels::widen;

constexpr std::uint64_t period_length = 4093;
constexpr std::uint64_t periods_per_copy = 256;
constexpr std::uint64_t periods_read_back = 4;

/// Every whole number up to this is exact in T.
template <class T>
constexpr int exact_limit() {
  if constexpr (std::is_floating_point_v<T>) {
    return 1 << 24;
  } else {
    return 2 << T::mantissa_bits;
  }
}

/// What one rank contributes to one element. Where T is too narrow for all ranks, each element has its own few.
template <class T>
double float_input(ReduceOp op, int ranks, int rank, std::uint64_t element_hash) {
  constexpr int limit = exact_limit<T>();
  const std::uint64_t bits = hash_of(element_hash, rank);
  const double sign = bits % 2 == 0 ? 1 : -1;
  const auto up_to = [&](int most) { return sign * static_cast<double>(1 + bits / 2 % most); };
  const auto turn = static_cast<int>((element_hash % ranks + rank) % ranks);
  const int contributors = std::min(ranks, limit / 2);
  switch (op) {
    case ReduceOp::prod:
      return turn < 3 ? up_to(2) : sign;
    case ReduceOp::sum:
      return turn < contributors ? up_to(limit / contributors) : 0;
    case ReduceOp::avg:
      if (ranks > limit) return turn == 0 ? sign * limit : 0;
      return ranks * up_to(limit / ranks);
    default:
      return up_to(limit);
  }
}

template <class Number>
Number reference(ReduceOp op, const std::vector<Number>& values) {
  // Integers are added and multiplied modulo 2^64, and then cut to their width.
  using Sum = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, double>;
  if (op == ReduceOp::max) return std::ranges::max(values);
  if (op == ReduceOp::min) return std::ranges::min(values);
  if (op == ReduceOp::prod) {
    return static_cast<Number>(std::accumulate(values.begin(), values.end(), Sum{1}, std::multiplies<Sum>()));
  }
  const Sum sum = std::accumulate(values.begin(), values.end(), Sum{0}, std::plus<Sum>());
  if (op == ReduceOp::sum) return static_cast<Number>(sum);
  using Dividend = std::conditional_t<std::is_integral_v<Number>, Number, double>;
  return static_cast<Number>(static_cast<Dividend>(sum) / static_cast<decltype(+Dividend{})>(values.size()));
}

template <class T>
void append(std::vector<std::byte>& bytes, T element) {
  const auto raw = kernels::same_bits<std::array<std::byte, sizeof(T)>>(element);
  bytes.insert(bytes.end(), raw.begin(), raw.end());
}

/// The period from `first` on, repeated as often as one copy to or from a device needs.
std::vector<std::byte> tiled(const std::vector<std::byte>& once, std::uint64_t first, Bytes needed) {
  std::vector<std::byte> rotated = once;
  const auto shift = static_cast<std::ptrdiff_t>(first % period_length * (once.size() / period_length));
  std::rotate(rotated.begin(), rotated.begin() + shift, rotated.end());
  std::vector<std::byte> bytes;
  for (std::uint64_t i = 0; i < periods_per_copy && bytes.size() < needed; ++i) {
    bytes.insert(bytes.end(), rotated.begin(), rotated.end());
  }
  return bytes;
}

std::uint64_t count_differences(BenchDevice& device, const std::byte* data, Bytes bytes, Bytes element_size,
                                const std::vector<std::byte>& expected) {
  std::uint64_t wrong = 0;
  std::vector<std::byte> actual(expected.size());
  for (Bytes at = 0; at < bytes; at += expected.size()) {
    const Bytes length = std::min<Bytes>(expected.size(), bytes - at);
    device.copy(actual.data(), data + at, length);
    if (std::memcmp(actual.data(), expected.data(), length) == 0) continue;
    for (Bytes i = 0; i < length; i += element_size) wrong += std::memcmp(&actual[i], &expected[i], element_size) != 0;
  }
  return wrong;
}

/// Reads back one period of a long block, and has the device compare the rest with it.
bool is_surely_right(BenchDevice& device, const std::byte* data, Bytes bytes, const std::vector<std::byte>& once) {
  return bytes > periods_read_back * once.size() && count_differences(device, data, once.size(), 1, once) == 0 &&
         device.surely_repeats(data, bytes, once.size());
}

}  // namespace

TestPattern::TestPattern(const Call& call, int ranks, std::uint64_t seed) : call_(call), ranks_(ranks), inputs_(ranks) {
  kernels::with_element(call.type, [&]<class T>(T) {
    using Number = kernels::Wide<T>;
    std::vector<Number> values(ranks);
    for (std::uint64_t index = 0; index < period_length; ++index) {
      const std::uint64_t element_hash = hash_of(seed, index);
      for (int rank = 0; rank < ranks; ++rank) {
        const std::uint64_t bits = hash_of(element_hash, rank) | (call.op == ReduceOp::prod ? 1 : 0);
        T element{};
        std::memcpy(static_cast<void*>(&element), &bits, sizeof element);
        if constexpr (!std::is_integral_v<T>) {
          if (reduces(call.collective)) {
            element = narrow<T>(static_cast<Number>(float_input<T>(call.op, ranks, rank, element_hash)));
          }
        }
        append(inputs_[rank], element);
        values[rank] = widen(element);
      }
      if (reduces(call.collective)) append(reduced_, narrow<T>(reference(call.op, values)));
    }
  });
}

void TestPattern::write_input(int rank, BenchDevice& device, std::byte* input) const {
  const Bytes bytes = call_.input_bytes(ranks_);
  const Period& once = inputs_[rank];
  device.copy(input, once.data(), std::min<Bytes>(once.size(), bytes));
  for (Bytes done = once.size(); done < bytes; done *= 2)
    device.copy(input + done, input, std::min(done, bytes - done));
}

std::uint64_t TestPattern::count_wrong(int rank, BenchDevice& device, const std::byte* output) const {
  const Collective collective = call_.collective;
  const Bytes bytes = call_.count_bytes();
  const std::uint64_t first = input_is_per_rank(collective) ? rank * call_.count : 0;
  std::uint64_t wrong = 0;
  for (int block = 0; block < (output_is_per_rank(collective) ? ranks_ : 1); ++block) {
    const Period& source = reduces(collective) ? reduced_ : inputs_[call_.source_of(rank, block, ranks_)];
    const std::byte* data = output + block * bytes;
    if (is_surely_right(device, data, bytes, tiled(source, first, 1))) continue;
    wrong += count_differences(device, data, bytes, size_of(call_.type), tiled(source, first, bytes));
  }
  return wrong;
}

}  // namespace tutti
