#pragma once

#include <bit>

#include "algorithms/chooser.hpp"
#include "kernels/tokens/launch.hpp"
#include "models/routing.hpp"

// How tokens lie in memory.
namespace tutti {

inline kernels::TokenSizes token_sizes_of(const TokenShape& shape, int capacity) {
  const Bytes values = shape.value_bytes(TokenPhase::dispatch);
  return {.row_bytes = static_cast<std::uint32_t>(values),
          .answer_bytes = static_cast<std::uint32_t>(shape.value_bytes(TokenPhase::combine)),
          .scales = static_cast<std::uint32_t>((shape.row_bytes(TokenPhase::dispatch) - values) / sizeof(float)),
          .top_k = static_cast<std::uint32_t>(shape.top_k),
          .experts = static_cast<std::uint32_t>(shape.experts),
          .capacity = static_cast<std::uint32_t>(capacity)};
}

/// Enough for a short wait between a block's first load and its last store, and at most `most`.
inline std::uint32_t token_blocks_for(const kernels::TokenSizes& sizes, std::uint32_t most) {
  constexpr Bytes least_for_a_block = Bytes{4} * kernels::collect_piece_bytes;
  return std::min<Bytes>(most, divide_up(Bytes{sizes.capacity} * sizes.answer_bytes, least_for_a_block));
}

struct ExpertRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  static ExpertRange of(int rank, int experts, int ranks) {
    const int first = first_expert_of(rank, experts, ranks);
    return {static_cast<std::uint32_t>(first),
            static_cast<std::uint32_t>(first_expert_of(rank + 1, experts, ranks) - first)};
  }
};

/// Hands out the parts of one allocation in turn. Without an allocation, it measures the one that is needed.
class Carver {
 public:
  Carver() = default;
  explicit Carver(std::byte* start) : start_(std::bit_cast<std::uintptr_t>(start)) {}

  [[nodiscard]] bool only_measures() const { return start_ == alignment; }
  [[nodiscard]] Bytes used() const { return used_; }

  template <class T>
  T* take(Bytes count) {
    const Bytes offset = used_;
    used_ += divide_up(count * sizeof(T), alignment) * alignment;
    return std::bit_cast<T*>(start_ + offset);
  }

  /// Room for `tokens` tokens, in which the tally comes first, and the rows last but for the answers.
  kernels::Bundle take_bundle(const kernels::TokenSizes& sizes, Bytes tokens, ExpertRange range, Bytes tally_words) {
    kernels::Bundle bundle{};
    bundle.tally = take<std::uint32_t>(tally_words);
    bundle.tokens = take<std::int32_t>(tokens);
    bundle.experts = take<std::int32_t>(tokens * sizes.top_k);
    bundle.weights = take<float>(tokens * sizes.top_k);
    bundle.scales = take<float>(tokens * sizes.scales);
    bundle.rows = take<std::byte>(tokens * sizes.row_bytes);
    bundle.answers = take<std::byte>(tokens * sizes.answer_bytes);
    bundle.first_expert = range.first;
    bundle.expert_count = range.count;
    return bundle;
  }

 private:
  static constexpr Bytes alignment = 256;

  std::uintptr_t start_ = alignment;  // So that no part is null, even while it measures.
  Bytes used_ = 0;
};

/// The words of a tally that is long enough for any rank.
inline Bytes tally_words_for(const kernels::TokenSizes& sizes, int ranks) {
  return 1 + divide_up(Bytes{sizes.experts}, static_cast<Bytes>(ranks));
}

/// One source's part of a bundle that has room for all sources, but for the tally.
inline kernels::Bundle part_of(kernels::Bundle all, const kernels::TokenSizes& sizes, int source) {
  const Bytes first = Bytes{sizes.capacity} * source;
  all.tokens += first;
  all.experts += first * sizes.top_k;
  all.weights += first * sizes.top_k;
  all.scales += first * sizes.scales;
  all.rows += first * sizes.row_bytes;
  all.answers += first * sizes.answer_bytes;
  return all;
}

}  // namespace tutti
