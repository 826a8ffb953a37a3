#include "algorithms/token_counts.hpp"

#include <utility>

namespace tutti {
namespace {

/// Counts one source's rows for each rank, and takes no time for the ranks that get none.
class RowTally {
 public:
  explicit RowTally(int ranks) : rows_(ranks), last_token_(ranks, -1) {}

  /// Nothing where the rank has that token already.
  void add(int rank, std::int64_t token) {
    if (std::exchange(last_token_[rank], token) == token) return;
    if (rows_[rank]++ == 0) ranks_.push_back(rank);
  }

  template <class Take>
  void drain(Take take) {
    for (const int rank : ranks_) take(rank, std::exchange(rows_[rank], 0));
    ranks_.clear();
  }

 private:
  std::vector<int> rows_;
  std::vector<std::int64_t> last_token_;
  std::vector<int> ranks_;
};

}  // namespace

TokenCounts TokenCounts::reversed() const {
  TokenCounts backwards{{hops[1], hops[0]}, remote_rows};
  for (std::vector<TokenMessage>& hop : backwards.hops) {
    for (TokenMessage& message : hop) std::swap(message.from, message.to);
  }
  return backwards;
}

TokenCounts count_tokens(const TokenSchedule& schedule, const TokenShape& shape, const Router& router, int tokens,
                         std::uint64_t round, bool row_per_expert) {
  const int ranks = schedule.ranks();
  std::vector<int> holders(shape.experts);
  for (int expert = 0; expert < shape.experts; ++expert) holders[expert] = rank_of_expert(expert, shape.experts, ranks);
  std::vector<std::int32_t> experts(static_cast<std::size_t>(tokens) * shape.top_k);
  std::vector<std::pair<int, int>> relays(ranks, {-1, 0});  // Each for the source that last asked.
  std::vector<std::int64_t> reached(ranks, -1);
  RowTally first(ranks);
  RowTally second(ranks);

  TokenCounts counts;
  std::int64_t token = 0;
  std::int64_t row = 0;
  std::int64_t remote_rows = 0;
  for (int source = 0; source < ranks; ++source) {
    router.route(source, round, experts);
    for (auto expert = experts.begin(); expert != experts.end(); ++token) {
      for (const auto end = expert + shape.top_k; expert != end; ++expert, ++row) {
        const int destination = holders[*expert];
        if (relays[destination].first != source) relays[destination] = {source, schedule.relay(source, destination)};
        const int relay = relays[destination].second;
        first.add(relay, row_per_expert ? row : token);
        if (relay != destination) second.add(destination, row_per_expert ? row : token);
        if (std::exchange(reached[destination], token) != token && destination != source) ++remote_rows;
      }
    }
    first.drain([&](int relay, int rows) { counts.hops[0].push_back({source, relay, rows}); });
    second.drain([&](int rank, int rows) { counts.hops[1].push_back({relays[rank].second, rank, rows}); });
  }
  counts.remote_rows = static_cast<double>(remote_rows) / static_cast<double>(token);
  return counts;
}

}  // namespace tutti
