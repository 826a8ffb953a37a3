#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/units.hpp"

// The tokens of a mixture of experts, and where a router sends them.
namespace tutti {

/// Dispatch takes tokens to the ranks of their experts, and combine brings back the sum of the results.
enum class TokenPhase : std::uint8_t { dispatch, combine };
/// With fp8 a row has a float scale for every 128 values, and with fp4 a byte for every 16.
enum class TokenType : std::uint8_t { bf16, fp8, fp4 };

enum class RoutingKind : std::uint8_t {
  uniform,
  balanced,  ///< A token's experts are evenly spaced, and all experts get equally many tokens.
  skewed     ///< The n-th most popular expert is drawn in proportion to n to the power of -skew.
};

inline constexpr int max_tokens = 1 << 20;  ///< Of one rank.
inline constexpr int max_hidden = 1 << 16;
inline constexpr int max_top_k = 32;
inline constexpr int max_experts = 1 << 14;

/// All that a layer's exchange depends on, but for the numbers of tokens and ranks.
struct TokenShape {
  int hidden = 7168;
  int top_k = 8;
  int experts = 256;
  TokenType type = TokenType::fp8;  ///< Of dispatch. Combine always moves bf16.
  RoutingKind routing = RoutingKind::uniform;
  double skew = 1;
  /// The experts lie in this many groups, and those of one token in at most `chosen_groups` of them.
  int groups = 1;
  int chosen_groups = 1;

  /// Throws InputError for a shape that is impossible, or past a limit.
  void check() const;
  [[nodiscard]] TokenType type_of(TokenPhase phase) const {
    return phase == TokenPhase::dispatch ? type : TokenType::bf16;
  }
  /// One token's values, without and with their scales.
  [[nodiscard]] Bytes value_bytes(TokenPhase phase) const;
  [[nodiscard]] Bytes row_bytes(TokenPhase phase) const;

  /// Takes "uniform", "balanced", "skewed" or "skewed:1.2".
  void set_routing(std::string_view text);
  [[nodiscard]] std::string routing_name() const;

  auto operator<=>(const TokenShape&) const = default;  // NOLINT(modernize-use-nullptr): a false finding.
};

/// Each rank holds consecutive experts, and their numbers differ by at most one.
constexpr int rank_of_expert(int expert, int experts, int ranks) {
  return static_cast<int>(std::int64_t{expert} * ranks / experts);
}
constexpr int first_expert_of(int rank, int experts, int ranks) {
  return static_cast<int>((std::int64_t{rank} * experts + ranks - 1) / ranks);
}

/// Makes up routings. They are the same on every machine, so one rank can tell what the others drew.
class Router {
 public:
  Router(const TokenShape& shape, int ranks);

  /// Fills `experts` with `top_k` different ones for each of a rank's tokens. Each `round` gives another routing.
  void route(int rank, std::uint64_t round, std::span<std::int32_t> experts) const;

 private:
  void space_evenly(int rank, std::int64_t token, std::span<std::int32_t> chosen) const;
  void draw(std::uint64_t& state, std::span<std::int32_t> chosen) const;
  [[nodiscard]] int draw_expert(std::uint64_t& state) const;

  TokenShape shape_;
  int ranks_;
  std::vector<int> by_lot_;  // With skew, each expert as often as it is popular.
};

}  // namespace tutti
