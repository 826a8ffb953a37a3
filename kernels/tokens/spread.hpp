#pragma once

#include "kernels/tokens/handshake.hpp"
#include "kernels/tokens/share.hpp"

namespace tutti::kernels {

/// Reads each row once, and stores it into the bundle of every target that has one of its experts.
///
/// A token's position there is the number of earlier ones with that target. Each block counts those for itself, which
/// costs far less than its rows do. So blocks need not wait for each other, and every run gives the same order.
class Spread {
 public:
  TUTTI_INLINE Spread(const TokenLaunch& launch, Threads block, TokenWorkspace& space)
      : launch_(launch),
        sizes_(launch.sizes),
        block_(block),
        space_(space),
        from_(space.fanout.from),
        targets_(launch.site.ranks),
        words_(least(TokenWorkspace::choices / sizes_.top_k / 32, TokenWorkspace::mark_words / targets_)) {}

  /// Reads only what no kernel writes.
  TUTTI_INLINE void prepare(const Fanout& fanout) const {
    for_each_in_block(sizes_.experts, [&](std::uint32_t expert) {
      space_.target_of[expert] = fanout.target_of[expert];
      space_.chosen[expert] = 0;
    });
    for_each_in_block(targets_, [&](std::uint32_t target) {
      space_.rows_of[target] = fanout.to[target].rows;
      space_.filled[target] = 0;
    });
    for_each_in_block(targets_ * words_, [&](std::uint32_t word) { space_.marks[word] = 0; });
  }

  TUTTI_INLINE bool run(std::uint32_t tokens, Handshake& handshake) const {
    const std::uint32_t row_pieces = (sizes_.row_bytes + spread_piece_bytes - 1) / spread_piece_bytes;
    const TokenShare share(tokens, row_pieces + 1, block_);
    const std::uint32_t first = share.first_token();
    const std::uint32_t stop = share.end_token();
    for (std::uint32_t batch = 0; batch < stop; batch += 32 * words_) {
      const std::uint32_t end = least(stop, batch + 32 * words_);
      mark(batch, end, share.is_last());
      barrier();
      if (end > first) {
        const std::uint32_t begin = batch < first ? first : batch;
        find_places(batch, begin, end);
        if (!handshake.open()) return false;
        share.for_each_piece(begin, end, [&](std::uint32_t token, std::uint32_t piece) TUTTI_INLINE_LAMBDA {
          const TokenPlace* places = space_.places + (token - batch) * sizes_.top_k;
          piece < row_pieces ? copy_row(token, piece * spread_piece_bytes, places) : copy_notes(token, places);
        });
      }
      close_batch(end - batch);
      if (end < stop) barrier();
    }
    if (!share.is_last()) return true;
    if (!handshake.open()) return false;
    write_tallies(tokens);
    return true;
  }

 private:
  /// Two experts on one target set the same bit, so that the token goes there once.
  TUTTI_INLINE void mark(std::uint32_t batch, std::uint32_t end, bool keeps_the_tally) const {
    constexpr std::uint32_t at_once = TokenWorkspace::choices / max_block_threads;
    const std::uint32_t choices = (end - batch) * sizes_.top_k;
    const std::int32_t* experts = from_.experts + batch * sizes_.top_k;
    for (std::uint32_t first = thread_index(); first < choices; first += at_once * thread_count()) {
      std::int32_t loaded[at_once];
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < at_once; ++i) {
        const std::uint32_t choice = first + i * thread_count();
        loaded[i] = choice < choices ? experts[choice] : -1;
      }
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < at_once; ++i) {
        if (loaded[i] == -1) continue;
        const auto expert = static_cast<std::uint32_t>(loaded[i]);
        const std::uint32_t token = (first + i * thread_count()) / sizes_.top_k;
        if (expert >= sizes_.experts) {
          if (keeps_the_tally)
            report_fault(launch_.site, TokenFault::of(TokenFault::Kind::no_such_expert, batch + token, expert));
        } else if (const std::uint32_t target = space_.target_of[expert]; target != no_target) {
          set_bits(space_.marks[target * words_ + token / 32], 1U << token % 32);
          if (keeps_the_tally) add_one(space_.chosen[expert]);
        }
      }
    }
  }

  TUTTI_INLINE void find_places(std::uint32_t batch, std::uint32_t begin, std::uint32_t end) const {
    for_each_in_block((end - begin) * targets_, [&](std::uint32_t pair) {
      const std::uint32_t token = begin - batch + pair / targets_;
      const std::uint32_t target = pair % targets_;
      const auto goes_to = [&](std::uint32_t to) { return space_.marks[to * words_ + token / 32] >> token % 32 & 1; };
      if (goes_to(target) == 0 && target + 1 < targets_) return;
      std::uint32_t listed = 0;
      for (std::uint32_t lower = 0; lower < target; ++lower) listed += goes_to(lower);
      TokenPlace* places = space_.places + token * sizes_.top_k;
      if (goes_to(target) != 0) {
        const std::uint32_t* marks = space_.marks + target * words_;
        std::uint32_t position = space_.filled[target] + count_ones(marks[token / 32] & ((1U << token % 32) - 1));
        for (std::uint32_t word = 0; word < token / 32; ++word) position += count_ones(marks[word]);
        places[listed++] = TokenPlace::at(target, position);
      }
      while (target + 1 == targets_ && listed < sizes_.top_k) places[listed++] = {};
    });
  }

  TUTTI_INLINE void close_batch(std::uint32_t tokens) const {
    for_each_in_block(targets_, [&](std::uint32_t target) {
      std::uint32_t* marks = space_.marks + target * words_;
      std::uint32_t filled = space_.filled[target];
      for (std::uint32_t word = 0; 32 * word < tokens; ++word) {
        filled += count_ones(marks[word]);
        marks[word] = 0;
      }
      space_.filled[target] = filled;
    });
  }

  template <class Body>
  TUTTI_INLINE void for_each_place(const TokenPlace* places, Body body) const {
    TUTTI_ROLLED
    for (std::uint32_t i = 0; i < sizes_.top_k && places[i].exists(); ++i) body(places[i]);
  }

  TUTTI_INLINE void copy_row(std::uint32_t token, std::uint32_t start, const TokenPlace* places) const {
    constexpr std::uint32_t count = spread_piece_bytes / sizeof(Vector) / warp_width;
    const std::uint32_t bytes = sizes_.row_bytes;
    const std::byte* row = from_.rows + std::uint64_t{token} * bytes;
    Vector vectors[count] = {};
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < count; ++i) {
      if (offset_in_row(start, i) < bytes) vectors[i] = load_data(row + offset_in_row(start, i));
    }
    for_each_place(places, [&](TokenPlace place) TUTTI_INLINE_LAMBDA {
      std::byte* copy = space_.rows_of[place.target()] + place.position() * bytes;
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < count; ++i) {
        if (offset_in_row(start, i) < bytes) store_data(copy + offset_in_row(start, i), vectors[i]);
      }
    });
  }

  /// All that goes with a row.
  TUTTI_INLINE void copy_notes(std::uint32_t token, const TokenPlace* places) const {
    const std::uint32_t top_k = sizes_.top_k;
    const std::uint32_t scales = sizes_.scales;
    const std::int32_t number = from_.tokens == nullptr ? static_cast<std::int32_t>(token) : from_.tokens[token];
    for_each_in_warp(top_k < scales ? scales : top_k, [&](std::uint32_t i) {
      const float scale = i < scales ? from_.scales[std::uint64_t{token} * scales + i] : 0;
      const float weight = i < top_k ? from_.weights[token * top_k + i] : 0;
      const std::uint32_t expert = i < top_k ? from_.experts[token * top_k + i] : 0;
      if (i < top_k) space_.fanout.places[token * top_k + i] = places[i].code;
      for_each_place(places, [&](TokenPlace place) {
        const Bundle to = space_.fanout.to[place.target()];
        if (i < scales) to.scales[place.position() * scales + i] = scale;
        if (i >= top_k) return;
        const std::uint32_t local = expert - to.first_expert;
        to.experts[place.position() * top_k + i] = local < to.expert_count ? static_cast<std::int32_t>(local) : -1;
        to.weights[place.position() * top_k + i] = weight;
        if (i == 0) to.tokens[place.position()] = number;
      });
    });
  }

  TUTTI_INLINE void write_tallies(std::uint32_t tokens) const {
    if (thread_index() == 0) *from_.tally = tokens;
    for (std::uint32_t target = thread_index() / warp_width; target < targets_; target += thread_count() / warp_width) {
      const Bundle to = space_.fanout.to[target];
      if (to.tally == nullptr) continue;
      for_each_in_warp(1 + to.expert_count, [&](std::uint32_t i) {
        to.tally[i] = i == 0 ? space_.filled[target] : space_.chosen[to.first_expert + i - 1];
      });
    }
  }

  const TokenLaunch& launch_;
  const TokenSizes& sizes_;
  Threads block_;
  TokenWorkspace& space_;
  const Bundle& from_;
  std::uint32_t targets_;
  std::uint32_t words_;  // Of one target's marks.
};

}  // namespace tutti::kernels
