#pragma once

#include <optional>

#include "algorithms/token_counts.hpp"

namespace tutti {

/// What one routing asks of the busiest link of each sort, and of the busiest rank. It holds no costs.
struct TokenLoad {
  struct Busiest {
    LinkId link = 0;
    double rows = 0;
  };
  struct Part {
    std::vector<Busiest> links = {};  ///< Memory among them.
    double sent = 0;
  };
  struct Hop : Part {
    Seconds latency{};
    bool staged = false;
  };

  std::vector<Hop> hops;  ///< In the phase's order.
  Part whole;             ///< Of all hops at once.
  Busiest received;       ///< The rows that arrive in one memory.
  double remote_rows = 0;
};

/// Links of one sort are folded into the busiest of them.
constexpr int sort_of(const Link& link) {
  return 2 * static_cast<int>(link.kind) + (link.descends ? 1 : 0);
}

/// Draws routings for one job. Beyond a few dozen tokens a rank's loads are sums of so many draws that they are not
/// drawn again: their mean grows with the tokens, and their spread with the square root.
class TokenSampler {
 public:
  /// `fabric` must outlast it. Throws InputError for a job that cannot hold the experts, or is past a limit.
  TokenSampler(const Fabric& fabric, const TokenAlgorithm& algorithm, const TokenShape& shape, bool row_per_expert,
               int routings);

  [[nodiscard]] const TokenSchedule& schedule() const { return schedule_; }
  /// One for each routing. With `exact` every token is drawn.
  std::vector<TokenLoad> loads(TokenPhase phase, int tokens, bool exact = false);
  /// The messages behind the exact load of that routing.
  [[nodiscard]] TokenCounts counts(TokenPhase phase, int tokens, int routing) const;

 private:
  struct Rows {
    std::array<std::vector<double>, 2> of_hop;  // For each link, then what each rank sends.
    std::array<Seconds, 2> latency = {};
    std::array<bool, 2> staged = {};
    double remote_rows = 0;
  };
  using Draw = std::array<std::vector<Rows>, 2>;  // By phase, then by routing.

  const Draw& draw(int tokens);
  [[nodiscard]] Rows lay_out(const TokenCounts& counts) const;
  [[nodiscard]] TokenLoad::Part fold_part(const std::vector<double>& rows) const;
  [[nodiscard]] TokenLoad fold(const Rows& rows) const;

  const Fabric& fabric_;
  TokenSchedule schedule_;
  TokenShape shape_;
  Router router_;
  bool row_per_expert_;
  int routings_;
  std::optional<std::pair<int, Draw>> latest_;
};

}  // namespace tutti
