#pragma once

#include "kernels/platform.hpp"
#include "kernels/tokens/launch.hpp"

// How thread blocks divide tokens, and what each keeps in its own memory.
namespace tutti::kernels {

template <class Body>
TUTTI_INLINE void for_each_in_block(std::uint32_t count, Body body) {
  TUTTI_ROLLED
  for (std::uint32_t i = thread_index(); i < count; i += thread_count()) body(i);
}

template <class Body>
TUTTI_INLINE void for_each_in_warp(std::uint32_t count, Body body) {
  TUTTI_ROLLED
  for (std::uint32_t i = thread_index() % warp_width; i < count; i += warp_width) body(i);
}

/// A token's place in a target's bundle. A token lists its places by target, and fills the list with zeros.
struct TokenPlace {
  static constexpr std::uint32_t position_bits = 20;

  std::uint32_t code;

  TUTTI_INLINE static TokenPlace at(std::uint32_t target, std::uint32_t position) {
    return {(target + 1) << position_bits | position};
  }
  [[nodiscard]] TUTTI_INLINE bool exists() const { return code != 0; }
  [[nodiscard]] TUTTI_INLINE std::uint32_t target() const { return (code >> position_bits) - 1; }
  [[nodiscard]] TUTTI_INLINE std::uint64_t position() const { return code & ((1U << position_bits) - 1); }
};

/// A block takes tokens in batches, whose routing fits in here.
struct TokenWorkspace {
  static constexpr std::uint32_t choices = 4096;
  static constexpr std::uint32_t mark_words = 2048;
  static constexpr std::uint32_t near_bundles = 72;

  Fanout fanout;
  Bundle bundles[near_bundles];           ///< The first of `fanout.to`, which would otherwise cost a round trip each.
  std::byte* rows_of[max_token_ranks];    ///< Or the answers, in combine.
  std::uint32_t filled[max_token_ranks];  ///< By earlier batches.
  std::uint32_t marks[mark_words];        ///< [target][word]: a bit for each token that goes there.
  std::uint32_t chosen[max_token_experts];
  std::uint16_t target_of[max_token_experts];
  TokenPlace places[choices];  ///< [token][top_k]
};

/// One block's pieces of the tokens' rows. They are consecutive, so that it needs the places of few tokens.
class TokenShare {
 public:
  TUTTI_INLINE TokenShare(std::uint32_t tokens, std::uint32_t pieces, Threads block) : pieces_(pieces) {
    const std::uint32_t all = tokens * pieces;
    const std::uint32_t each = (all + block.count - 1) / block.count;
    first_ = least(all, block.index * each);
    end_ = least(all, first_ + each);
    is_last_ = all == 0 ? block.index == 0 : first_ < all && end_ == all;
  }

  [[nodiscard]] TUTTI_INLINE std::uint32_t first_token() const { return first_ / pieces_; }
  [[nodiscard]] TUTTI_INLINE std::uint32_t end_token() const { return first_ == end_ ? 0 : (end_ - 1) / pieces_ + 1; }
  /// True in exactly one block, whose tokens end with the last.
  [[nodiscard]] TUTTI_INLINE bool is_last() const { return is_last_; }

  /// Calls body(token, piece) for this warp's pieces of the tokens from `begin` to `end`.
  template <class Body>
  TUTTI_INLINE void for_each_piece(std::uint32_t begin, std::uint32_t end, Body body) const {
    const std::uint32_t first = begin * pieces_ < first_ ? first_ : begin * pieces_;
    const std::uint32_t stop = least(end_, end * pieces_);
    TUTTI_ROLLED
    for (std::uint32_t i = first + thread_index() / warp_width; i < stop; i += thread_count() / warp_width) {
      body(i / pieces_, i % pieces_);
    }
  }

 private:
  std::uint32_t pieces_;
  std::uint32_t first_;
  std::uint32_t end_;
  bool is_last_;
};

/// Where a lane's `index`-th vector of a piece lies in the row.
TUTTI_INLINE std::uint32_t offset_in_row(std::uint32_t piece_start, std::uint32_t index) {
  return piece_start + (index * warp_width + thread_index() % warp_width) * static_cast<std::uint32_t>(sizeof(Vector));
}

TUTTI_INLINE void report_fault(const Site& site, TokenFault fault) {
  if (load_flag(&site.status->token_fault) == 0) store_flag(&site.status->token_fault, fault.code);
}

}  // namespace tutti::kernels
