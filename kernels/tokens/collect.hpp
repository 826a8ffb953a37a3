#pragma once

#include "kernels/accumulator.hpp"
#include "kernels/tokens/handshake.hpp"
#include "kernels/tokens/share.hpp"

namespace tutti::kernels {

/// Loads a token's answers from where Spread put it, and sums them in float in the order of the targets.
/// Loading them, where targets could store them, saves writing and reading each a second time.
class Collect {
 public:
  TUTTI_INLINE Collect(const TokenLaunch& launch, Threads block, TokenWorkspace& space)
      : launch_(launch), sizes_(launch.sizes), block_(block), space_(space) {}

  /// Reads only what no kernel writes.
  TUTTI_INLINE void prepare(const Fanout& fanout) const {
    for_each_in_block(launch_.site.ranks,
                      [&](std::uint32_t target) { space_.rows_of[target] = fanout.to[target].answers; });
  }

  TUTTI_INLINE bool run(std::uint32_t tokens, Handshake& handshake) const {
    const std::uint32_t top_k = sizes_.top_k;
    const std::uint32_t dispatched = load_flag(space_.fanout.from.tally);
    const TokenShare share(tokens, (sizes_.answer_bytes + collect_piece_bytes - 1) / collect_piece_bytes, block_);
    const std::uint32_t stop = share.end_token();
    for (std::uint32_t batch = share.first_token(); batch < stop; batch += TokenWorkspace::choices / top_k) {
      const std::uint32_t end = least(stop, batch + TokenWorkspace::choices / top_k);
      for_each_in_block((end - batch) * top_k,
                        [&](std::uint32_t i) { space_.places[i] = {space_.fanout.places[batch * top_k + i]}; });
      if (!handshake.open()) return false;
      share.for_each_piece(batch, end, [&](std::uint32_t token, std::uint32_t piece) TUTTI_INLINE_LAMBDA {
        sum(token, piece * collect_piece_bytes, space_.places + (token - batch) * top_k);
      });
      if (end < stop) barrier();
    }
    // The places of other tokens are stale, but still lie within the bundles.
    if (dispatched != tokens && share.is_last() && thread_index() == 0) {
      report_fault(launch_.site, TokenFault::of(TokenFault::Kind::other_token_count, tokens, dispatched));
    }
    return true;
  }

 private:
  using Sum = Accumulator<Bfloat16>;
  static constexpr std::uint32_t vectors = collect_piece_bytes / sizeof(Vector) / warp_width;
  /// Answers whose loads are all in flight before the first is used.
  static constexpr std::uint32_t at_once = warp_width == 1 ? 1 : 8;

  TUTTI_INLINE void sum(std::uint32_t token, std::uint32_t start, const TokenPlace* places) const {
    const std::uint32_t bytes = sizes_.answer_bytes;
    Sum sums[vectors];
    TUTTI_UNROLL
    for (Sum& sum : sums) sum = Sum(Vector{});
    TUTTI_ROLLED
    for (std::uint32_t first = 0; first < sizes_.top_k && places[first].exists(); first += at_once) {
      Vector loaded[at_once][vectors] = {};
      TUTTI_UNROLL
      for (std::uint32_t j = 0; j < at_once; ++j) {
        const TokenPlace place = first + j < sizes_.top_k ? places[first + j] : TokenPlace{};
        if (!place.exists()) continue;
        const std::byte* answer = space_.rows_of[place.target()] + place.position() * bytes;
        TUTTI_UNROLL
        for (std::uint32_t i = 0; i < vectors; ++i) {
          if (offset_in_row(start, i) < bytes) loaded[j][i] = load_data(answer + offset_in_row(start, i));
        }
      }
      TUTTI_UNROLL
      for (const auto& answer : loaded) {
        TUTTI_UNROLL
        for (std::uint32_t i = 0; i < vectors; ++i) sums[i].combine(Sum(here(answer[i])), Sum::Add{});
      }
    }
    std::byte* row = space_.fanout.from.answers + std::uint64_t{token} * bytes;
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < vectors; ++i) {
      if (offset_in_row(start, i) < bytes) store_data(row + offset_in_row(start, i), sums[i].result());
    }
  }

  const TokenLaunch& launch_;
  const TokenSizes& sizes_;
  Threads block_;
  TokenWorkspace& space_;
};

}  // namespace tutti::kernels
