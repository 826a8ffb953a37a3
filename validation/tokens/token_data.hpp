#pragma once

#include "validation/tokens/token_mover.hpp"

namespace tutti {

/// The ranks' tokens in a benchmark, and what must become of them. Every row and answer is a stretch of a pseudo-random
/// pool, chosen by whose it is, so that any rank can tell what the others hold. Sums of answers are exact.
class TokenData {
 public:
  TokenData(const Team& team, const TokenShape& shape, int most_tokens);

  /// A rank's input, and as its answers the output of combine.
  [[nodiscard]] const kernels::Bundle& of(int rank) const { return own_[rank]; }
  /// Puts another routing on the device.
  void route(int rank, int tokens, std::uint64_t round) const;
  /// How many other ranks a token reaches on average.
  [[nodiscard]] double remote_rows(int tokens) const;

  /// Runs each function once, on a routing that route() never gives, and counts the rank's wrong values.
  std::uint64_t check(int rank, int tokens, const TokenMover::Arrivals& arrivals, const std::function<void()>& dispatch,
                      const std::function<void()>& combine) const;

 private:
  /// The tokens that one rank must get from another.
  struct Expected {
    std::vector<std::int32_t> tokens;
    std::vector<std::int32_t> experts;
    std::vector<float> weights;
  };

  [[nodiscard]] std::vector<std::int32_t> routing(int rank, int tokens, std::uint64_t round) const;
  [[nodiscard]] std::vector<int> destinations(std::span<const std::int32_t> routing, int token) const;
  [[nodiscard]] Expected expected(int rank, int source, int tokens) const;
  /// The row, and then its scales.
  [[nodiscard]] const std::byte* row(int source, int token) const;
  void spoil(int rank, const kernels::Bundle& bundle, Bytes tokens) const;
  [[nodiscard]] std::uint64_t wrong_in(int rank, int source, const kernels::Bundle& bundle,
                                       const Expected& expected) const;
  void answer(int rank, int source, const kernels::Bundle& bundle, const Expected& expected) const;
  [[nodiscard]] std::uint64_t wrong_sums(int rank, int tokens) const;

  const Team& team_;
  TokenShape shape_;
  kernels::TokenSizes sizes_;
  Router router_;
  std::vector<std::byte> row_pool_;
  std::vector<std::uint16_t> answer_pool_;
  std::vector<kernels::Bundle> own_;
};

}  // namespace tutti
