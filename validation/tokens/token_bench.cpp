#include "validation/tokens/token_bench.hpp"

#include <array>
#include <atomic>

#include "models/error.hpp"

namespace tutti {
namespace {

constexpr int fewest_routings = 11;
constexpr int most_routings = 100;
/// A peer's round trip is up to seven kernels, and a stream must hold all of a round's.
constexpr int most_calls_in_a_round = 50;

void expect_room_on_the_host(const Team& team, const TokenBenchPlan& plan) {
  const Bytes each = plan.shape.row_bytes(TokenPhase::dispatch) + plan.shape.row_bytes(TokenPhase::combine);
  const Bytes copies = 1 + std::min(team.ranks(), plan.shape.top_k) * (plan.peer_library ? 3 : 1);
  const Bytes needed = each * copies * plan.most_tokens * team.ranks() / team.nodes();
  if (needed > host_memory_for_buffers()) {
    throw InputError("{} tokens on each rank need {} MiB, which do not fit this machine's memory; lower --tokens",
                     plan.most_tokens, needed >> 20);
  }
}

/// NCCL rounds the cap up to a power of two, and the blocks of all ranks on a GPU must be resident together.
int blocks_for_the_peer(const Team& team, int cap) {
  const int fit = team.device(team.first_rank()).multiprocessors().value_or(INT32_MAX) / team.ranks_per_gpu();
  return std::min(cap, static_cast<int>(std::bit_floor<unsigned>(fit)));
}

TokenBenchPlan runnable(const Team& team, TokenBenchPlan plan) {
  team.succeed_together([&] {
    if (plan.shape.type == TokenType::fp4) throw InputError("the runtime dispatches fp8 and bf16, but not fp4");
    if (plan.method.graph) team.expect_graphs();
    if (team.backend() == BenchBackend::host) expect_room_on_the_host(team, plan);
  });
  return plan;
}

}  // namespace

TokenBench::TokenBench(const Team& team, TokenBenchPlan plan)
    : team_(team),
      plan_(runnable(team, std::move(plan))),
      tutti_(team, CollectiveLibrary::own(), {.max_blocks = plan_.max_blocks}),
      data_(team, plan_.shape, plan_.most_tokens) {
  const std::optional<CollectiveLibrary> peer = load_peer(team, plan_.peer_library);
  if (!peer) return;
  peer_ = std::make_unique<TeamCommunicator>(
      team, *peer, CommunicatorOptions{.max_blocks = blocks_for_the_peer(team, tutti_.max_channels())});
  peer_room_ = std::make_unique<PackingMover::Room>(team, *peer_, plan_.shape, plan_.most_tokens);
}

// The graphs are captured under one routing, and checked under another.
std::uint64_t TokenBench::check(TokenMover& mover, int tokens, bool in_graphs) const {
  std::vector<std::array<std::function<void()>, 2>> phases(team_.ranks());
  team_.run([&](int rank) {
    phases[rank] = {[&, rank] { mover.dispatch(rank, data_.of(rank)); },
                    [&, rank] { mover.combine(rank, data_.of(rank)); }};
    data_.route(rank, tokens, 0);
    for (const auto& phase : phases[rank]) phase();
    team_.device(rank).synchronize();
  });
  if (in_graphs) {
    team_.run([&](int rank) {
      for (auto& phase : phases[rank]) phase = team_.device(rank).capture(phase);
    });
  }
  std::atomic<std::uint64_t> wrong = 0;
  team_.run(
      [&](int rank) { wrong += data_.check(rank, tokens, mover.arrivals(rank), phases[rank][0], phases[rank][1]); });
  return team_.sum_over_processes(wrong);
}

TokenBenchResult::Run TokenBench::run(TokenMover& mover, int tokens) const {
  BenchMethod method = plan_.method;
  method.graph = method.graph && mover.can_be_captured();
  const std::uint64_t wrong = check(mover, tokens, method.graph);  // First, so that there are answers to time.

  const Bytes moved = plan_.shape.row_bytes(TokenPhase::combine) * tokens * std::min(team_.ranks(), plan_.shape.top_k);
  const auto time = [&](bool dispatches, bool combines) {
    const TimedWork work{.call =
                             [&](int rank) {
                               if (dispatches) mover.dispatch(rank, data_.of(rank));
                               if (combines) mover.combine(rank, data_.of(rank));
                             },
                         .calls_per_round = std::min(most_calls_in_a_round, calls_per_round(team_, moved)),
                         .before_batch =
                             [&](int rank, int batch) {
                               data_.route(rank, tokens, batch);
                               if (!dispatches) mover.dispatch(rank, data_.of(rank));
                               team_.device(rank).synchronize();
                             },
                         .fewest_batches = fewest_routings,
                         .most_batches = most_routings};
    return token_times_of(time_batches(team_, method, work));
  };
  return {time(plan_.phase == TokenPhase::dispatch, plan_.phase == TokenPhase::combine), time(true, true), wrong};
}

TokenBenchResult TokenBench::measure(int tokens) {
  TokenBenchResult result;
  result.remote_rows = data_.remote_rows(tokens);
  {
    OwnMover mover(team_, tutti_, plan_.shape, tokens, plan_.algorithm);
    result.choice = mover.choice();
    result.tutti = run(mover, tokens);
  }
  if (!peer_) return result;
  const auto run_peer = [&](PackingMover::Form form) {
    PackingMover mover(team_, *peer_, plan_.shape, tokens, form, *peer_room_);
    return run(mover, tokens);
  };
  result.padded_peer = run_peer(PackingMover::Form::padded);
  result.counted_peer = run_peer(PackingMover::Form::counted);
  return result;
}

}  // namespace tutti
