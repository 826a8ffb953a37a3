#pragma once

#include "kernels/launch.hpp"

// The memory that the runtime shares with the kernel of dispatch and combine.
namespace tutti::kernels {

// A thread block keeps tables of these sizes in its own memory.
inline constexpr std::uint32_t max_token_ranks = 512;
inline constexpr std::uint32_t max_token_experts = 2048;

/// What one warp moves at once.
inline constexpr std::uint32_t spread_piece_bytes = 2048;
inline constexpr std::uint32_t collect_piece_bytes = 1024;

struct TokenSizes {
  std::uint32_t row_bytes;
  std::uint32_t answer_bytes;
  std::uint32_t scales;  ///< Of one row.
  std::uint32_t top_k;
  std::uint32_t experts;
  std::uint32_t capacity;  ///< The tokens that a bundle can hold.
};

/// Tokens of one source, in its order. Each array has an entry for every token.
struct Bundle {
  std::byte* rows;
  float* scales;
  std::int32_t* experts;  ///< Counted from `first_expert`, and -1 outside the bundle's range.
  float* weights;
  std::int32_t* tokens;  ///< Their numbers at the source; null at the source itself.
  std::byte* answers;
  std::uint32_t* tally;  ///< The number of tokens, and then of choices of each expert in the range.
  std::uint32_t first_expert;
  std::uint32_t expert_count;
};

inline constexpr std::uint16_t no_target = 0xffff;

/// One bundle, and those among which its tokens are spread. This is all that a kernel knows of an algorithm.
struct Fanout {
  Bundle from;
  const Bundle* to;                ///< For each rank; all zero where none goes.
  const std::uint16_t* target_of;  ///< For each expert, the rank that takes its tokens next.
  std::uint32_t* places;           ///< [token][top_k]: where dispatch put each, for combine to find.
};

/// How the ranks that use each other's memory keep in step. They are consecutive, and may be none.
struct Neighbours {
  std::uint64_t* const* outgoing;  ///< [neighbour][block]
  const std::uint64_t* incoming;   ///< Likewise.
  std::uint64_t* steps;            ///< Kernels so far. It is in memory so that graphs can replay.
  std::uint32_t first;
  std::uint32_t count;
};

/// What the tallies of a rank's received bundles add up to.
struct Totals {
  const std::uint32_t* tallies;  ///< Null until all bundles have arrived.
  std::uint64_t tally_stride;    ///< From one source's to the next.
  std::uint32_t* counts;
  std::uint32_t* expert_counts;
  std::uint32_t local_experts;
};

enum class TokenStep : std::uint8_t {
  spread,   ///< Copies tokens into the bundles of their targets.
  collect,  ///< Sums the answers that lie in those bundles.
  add_up,   ///< Only makes the totals, for bundles that came another way.
  stage     ///< Copies the answers to all received tokens to where neighbours can read them.
};

struct TokenLaunch {
  Site site;
  TokenSizes sizes;
  Neighbours neighbours;
  Totals totals;
  Fanout own;
  const Fanout* relayed;  ///< Unless it is null, these run instead of `own`.
  std::uint32_t relayed_count;
  std::uint32_t tokens;  ///< In `own`.
  const std::byte* stage_from;
  std::byte* stage_to;
  TokenStep step;
};

/// Bad input that only the device can see, in one word.
struct TokenFault {
  enum class Kind : std::uint8_t { no_such_expert = 1, other_token_count };

  std::uint64_t code;

  TUTTI_ANYWHERE static constexpr TokenFault of(Kind kind, std::uint32_t token, std::uint32_t value) {
    return {static_cast<std::uint64_t>(kind) << 56 | std::uint64_t{token} << 32 | value};
  }
  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(code >> 56); }
  [[nodiscard]] constexpr std::uint32_t token() const { return code >> 32 & 0xffffff; }
  [[nodiscard]] constexpr std::int32_t value() const { return static_cast<std::int32_t>(code); }
};

}  // namespace tutti::kernels
