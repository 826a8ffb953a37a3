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
      if (target < TokenWorkspace::near_bundles) space_.bundles[target] = fanout.to[target];
    });
    for_each_in_block(targets_ * words_, [&](std::uint32_t word) { space_.marks[word] = 0; });
  }

  TUTTI_INLINE bool run(std::uint32_t tokens, Handshake& handshake) const {
    const std::uint32_t row_pieces = (sizes_.row_bytes + spread_piece_bytes - 1) / spread_piece_bytes;
    const std::uint32_t scale_pieces = (sizes_.scales + scales_in_a_piece - 1) / scales_in_a_piece;
    const TokenShare share(tokens, row_pieces + scale_pieces + 1, block_);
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
          if (piece < row_pieces) {
            copy_row(token, piece * spread_piece_bytes, places);
          } else if (piece < row_pieces + scale_pieces) {
            copy_scales(token, (piece - row_pieces) * scales_in_a_piece, places);
          } else {
            copy_routing(token, places);
          }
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
  static constexpr std::uint32_t scales_in_a_piece = 64;

  [[nodiscard]] TUTTI_INLINE const Bundle& bundle_of(std::uint32_t target) const {
    return (target < TokenWorkspace::near_bundles ? space_.bundles : space_.fanout.to)[target];
  }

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

  TUTTI_INLINE void copy_scales(std::uint32_t token, std::uint32_t first, const TokenPlace* places) const {
    constexpr std::uint32_t count = scales_in_a_piece / warp_width;
    const std::uint32_t scales = sizes_.scales;
    const auto index = [&](std::uint32_t i) { return first + i * warp_width + thread_index() % warp_width; };
    float loaded[count] = {};
    TUTTI_UNROLL
    for (std::uint32_t i = 0; i < count; ++i) {
      if (index(i) < scales) loaded[i] = from_.scales[std::uint64_t{token} * scales + index(i)];
    }
    for_each_place(places, [&](TokenPlace place) TUTTI_INLINE_LAMBDA {
      float* copy = bundle_of(place.target()).scales + place.position() * scales;
      TUTTI_UNROLL
      for (std::uint32_t i = 0; i < count; ++i) {
        if (index(i) < scales) copy[index(i)] = loaded[i];
      }
    });
  }

  TUTTI_INLINE void copy_routing(std::uint32_t token, const TokenPlace* places) const {
    const std::uint32_t top_k = sizes_.top_k;
    const std::int32_t number = from_.tokens == nullptr ? static_cast<std::int32_t>(token) : from_.tokens[token];
    for_each_in_warp(top_k, [&](std::uint32_t k) {
      const float weight = from_.weights[token * top_k + k];
      const std::uint32_t expert = from_.experts[token * top_k + k];
      space_.fanout.places[token * top_k + k] = places[k].code;
      for_each_place(places, [&](TokenPlace place) {
        const Bundle to = bundle_of(place.target());
        const std::uint32_t local = expert - to.first_expert;
        to.experts[place.position() * top_k + k] = local < to.expert_count ? static_cast<std::int32_t>(local) : -1;
        to.weights[place.position() * top_k + k] = weight;
        if (k == 0) to.tokens[place.position()] = number;
      });
    });
  }

  TUTTI_INLINE void write_tallies(std::uint32_t tokens) const {
    if (thread_index() == 0) *from_.tally = tokens;
    for (std::uint32_t target = thread_index() / warp_width; target < targets_; target += thread_count() / warp_width) {
      const Bundle to = bundle_of(target);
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
