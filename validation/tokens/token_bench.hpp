#pragma once

#include "models/token_times.hpp"
#include "validation/bench.hpp"
#include "validation/tokens/token_data.hpp"

namespace tutti {

struct TokenBenchPlan {
  TokenPhase phase = TokenPhase::dispatch;
  TokenShape shape;
  int most_tokens = 1;
  const char* algorithm = nullptr;
  std::optional<int> max_blocks;
  BenchMethod method;
  std::optional<std::string> peer_library;
};

struct TokenBenchResult {
  struct Run {
    TokenTimes phase{};
    TokenTimes round_trip{};
    std::uint64_t wrong = 0;  ///< In both phases, over all ranks.
  };

  Run tutti;
  tuttiChoice_t choice{};
  double remote_rows = 0;
  std::optional<Run> padded_peer;
  std::optional<Run> counted_peer;
};

/// Times and checks dispatch and combine through tutti.h, and beside them the same from another library's transfers.
class TokenBench {
 public:
  TokenBench(const Team& team, TokenBenchPlan plan);

  [[nodiscard]] const TeamCommunicator& tutti() const { return tutti_; }
  [[nodiscard]] const TeamCommunicator* peer() const { return peer_.get(); }

  TokenBenchResult measure(int tokens);

 private:
  TokenBenchResult::Run run(TokenMover& mover, int tokens) const;
  std::uint64_t check(TokenMover& mover, int tokens, bool in_graphs) const;

  const Team& team_;
  TokenBenchPlan plan_;
  TeamCommunicator tutti_;
  TokenData data_;
  std::unique_ptr<TeamCommunicator> peer_;
  std::unique_ptr<PackingMover::Room> peer_room_;
};

}  // namespace tutti
