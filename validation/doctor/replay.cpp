#include <algorithm>
#include <deque>
#include <utility>

#include "validation/doctor/checks.hpp"

namespace tutti::doctor {
namespace {

struct Replayed;
/// The calls in one queue that are each the next of their communicator, by their order.
using Stream = std::map<std::uint32_t, Replayed*>;

/// A rank's way through its collectives.
struct Cursor {
  Member* member;
  std::size_t position = 0;
  Stream* stream = nullptr;

  [[nodiscard]] const RecordedCall* next() const {
    return position < member->collectives.size() ? &member->collectives[position] : nullptr;
  }

  [[nodiscard]] bool is_queued() const { return stream != nullptr && stream->begin()->first < next()->order; }
};

struct Replayed {
  std::vector<Cursor> ranks;
  bool is_due = true;  ///< It may be able to finish a call.
};

void advance(Cursor& rank, Replayed& own, std::deque<Replayed*>& due) {
  const RecordedCall* finished = rank.next();
  ++rank.position;
  if (rank.stream == nullptr) return;
  rank.stream->erase(finished->order);
  if (rank.next() != nullptr) rank.stream->emplace(rank.next()->order, &own);
  if (rank.stream->empty()) return;
  Replayed* first = rank.stream->begin()->second;
  if (!std::exchange(first->is_due, true)) due.push_back(first);
}

/// A collective can end once each rank has made it, and has nothing before it on the same stream.
bool finish_next(Replayed& communicator, std::deque<Replayed*>& due) {
  std::vector<Cursor>& ranks = communicator.ranks;
  std::int64_t index = INT64_MAX;
  for (const Cursor& rank : ranks) {
    if (const RecordedCall* call = rank.next()) index = std::min(index, call->index);
  }
  const auto is_at_it = [&](const Cursor& rank) { return rank.next() != nullptr && rank.next()->index == index; };
  const auto holds_up = [&](const Cursor& rank) {
    return is_at_it(rank) ? rank.is_queued() : rank.member->made <= index && !rank.member->is_cut_short;
  };
  if (index == INT64_MAX || std::ranges::any_of(ranks, holds_up)) return false;
  for (Cursor& rank : ranks) {
    if (is_at_it(rank)) advance(rank, communicator, due);
  }
  return true;
}

/// Sends and receives may be grouped, which logs do not show. So they only need their other end.
void mark_lone_transfers(const Communicator& communicator, Member& member) {
  std::set<std::pair<int, bool>> marked;
  for (const RecordedCall& call : member.transfers) {
    const auto peer = communicator.members.find(call.peer);
    if (peer == communicator.members.end() || peer->second.is_cut_short) continue;
    if (peer->second.counterpart(call, member.rank) != nullptr) continue;
    if (marked.emplace(call.peer, call.operation->is_send()).second) member.pending.push_back({call});
  }
}

}  // namespace

void replay_logs(Evidence& evidence, const Workers& workers) {
  std::deque<Replayed> communicators;
  std::deque<Replayed*> due;
  std::map<std::pair<int, std::uint64_t>, Stream> streams;
  for (auto& [name, communicator] : evidence.communicators) {
    if (!communicator.is_from(Source::log)) continue;
    std::vector<Cursor>& ranks = due.emplace_back(&communicators.emplace_back())->ranks;
    for (auto& [rank, member] : communicator.members) {
      ranks.push_back({&member});
      mark_lone_transfers(communicator, member);
    }
    for (Cursor& rank : ranks) {
      const Member& member = *rank.member;
      // A communicator is destroyed only when its calls have ended, whatever their order was.
      if (!member.only_stream || member.life == Life::destroyed) continue;
      rank.stream = &streams[{workers.at(&member), *member.only_stream}];
      if (rank.next() != nullptr) rank.stream->emplace(rank.next()->order, due.back());
    }
  }

  for (; !due.empty(); due.pop_front()) {
    Replayed& communicator = *due.front();
    while (finish_next(communicator, due)) {
    }
    communicator.is_due = false;
  }
  for (const Replayed& communicator : communicators) {
    for (const Cursor& rank : communicator.ranks) {
      if (rank.next() != nullptr) rank.member->pending.push_back({*rank.next(), !rank.is_queued()});
    }
  }
}

}  // namespace tutti::doctor
