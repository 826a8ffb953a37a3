#include "validation/suites/duel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace tutti {
namespace {

constexpr int most_blocks = 32;

int blocks_that_fit(const Team& team) {
  const std::optional<int> multiprocessors = team.device(team.first_rank()).multiprocessors();
  return multiprocessors ? std::max(1, *multiprocessors / team.ranks_per_gpu()) : most_blocks;
}

}  // namespace

int block_cap(const Team& team) {
  return std::min(most_blocks, blocks_that_fit(team));
}

bool peer_can_run(const Team& team, Collective collective) {
  using enum Collective;
  const bool sends =
      collective == all_to_all || collective == sendrecv || collective == gather || collective == scatter;
  return !sends || static_cast<int>(std::bit_ceil<unsigned>(block_cap(team))) <= blocks_that_fit(team);
}

Contender::Contender(const Team& team, const CollectiveLibrary& library, int blocks,
                     std::shared_ptr<BenchBuffers> buffers, Bytes largest, int offset)
    : team_(team), comm_(team, library, {.max_blocks = blocks, .standard_api = true}), buffers_(std::move(buffers)) {
  if (buffers_) return;
  windows_ = std::make_unique<Windows>(team, comm_);
  buffers_ = std::make_shared<BenchBuffers>(team, largest, offset,
                                            [&](int rank, Bytes bytes) { return windows_->allocate(rank, bytes); });
  windows_->open();
}

void Contender::call(int rank, const Call& whole, int pieces) const {
  const BenchBuffers::Pair memory = buffers_->of(rank);
  if (pieces == 1) return comm_.call(rank, whole, memory.input, memory.output);
  Call piece = whole;
  piece.count /= pieces;
  comm_.library().start_group();
  for (const int first : {0, 1}) {  // No call's buffers carry on from the previous one's, so none can be joined.
    for (int index = first; index < pieces; index += 2) {
      const Bytes at = index * piece.count_bytes();
      comm_.call(rank, piece, memory.input + at, memory.output + at);
    }
  }
  comm_.library().end_group();
}

Cell::Run Contender::measure(const Call& whole, const BenchMethod& method, int pieces) const {
  constexpr int groups_per_round = 5;
  const BenchBuffers::Use use{.call = whole, .offset = method.offset};
  if (!buffers_->holds(use)) buffers_->load(use);
  const int calls = calls_per_round(team_, whole.size(team_.ranks()));
  const Seconds time = time_per_call(team_, method,
                                     {.call = [&](int rank) { call(rank, whole, pieces); },
                                      .calls_per_round = pieces == 1 ? calls : std::min(calls, groups_per_round),
                                      .after_warm_up = [&](int rank) { buffers_->spoil_output(rank); }});
  return {time, buffers_->count_wrong()};
}

Duel::Duel(Session& session, int ranks, Bytes largest, DuelRules rules)
    : method_(session.plan().method), team_(session.team(ranks)) {
  const int offset = method_.offset + rules.extra_offset;
  const auto buffers = rules.windows ? nullptr : std::make_shared<BenchBuffers>(team_, largest, offset);
  const int cap = block_cap(team_);
  tutti_.emplace(team_, session.own_library(), rules.half_blocks ? std::max(1, cap / 2) : cap, buffers, largest,
                 offset);
  if (session.plan().forced) tutti_->comm().force(*session.plan().forced);
  if (!rules.with_peer) return;
  try {
    peer_.emplace(team_, session.peer_library(), cap, buffers, largest, offset);
  } catch (const std::runtime_error& refusal) {
    if (!rules.windows) throw;
    session.report(Figure{fmt::format("the peer runs no windows at {} ranks: {}", ranks, refusal.what())});
  }
}

Cell Duel::measure(Cell cell, int extra_offset, int group) const {
  BenchMethod method = method_;
  method.graph = cell.graph;
  method.offset += extra_offset;
  Call whole = *cell.call;
  whole.count *= group;
  cell.tutti = tutti_->measure(whole, method, group);
  if (group == 1) cell.choice = tutti_->comm().choice_for(whole);
  if (peer_ && peer_can_run(team_, whole.collective)) cell.peer = peer_->measure(whole, method, group);
  return cell;
}

}  // namespace tutti
