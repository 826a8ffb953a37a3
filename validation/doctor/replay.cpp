#include <algorithm>

#include "validation/doctor/checks.hpp"

namespace tutti::doctor {
namespace {

/// A rank's way through its collectives.
struct Cursor {
  Member* member;
  std::size_t position = 0;
  const std::vector<const Cursor*>* stream = nullptr;  ///< The ranks whose calls are in one queue with its own.

  [[nodiscard]] const RecordedCall* next() const {
    return position < member->collectives.size() ? &member->collectives[position] : nullptr;
  }

  [[nodiscard]] bool is_queued() const {
    return stream != nullptr && std::ranges::any_of(*stream, [&](const Cursor* other) {
             return other->next() != nullptr && other->next()->order < next()->order;
           });
  }
};

/// A collective can end once each rank has made it, and has nothing before it on the same stream.
bool finish_next(std::vector<Cursor>& ranks) {
  std::int64_t index = INT64_MAX;
  for (const Cursor& rank : ranks) {
    if (const RecordedCall* call = rank.next()) index = std::min(index, call->index);
  }
  const auto is_at_it = [&](const Cursor& rank) { return rank.next() != nullptr && rank.next()->index == index; };
  const auto holds_up = [&](const Cursor& rank) {
    return is_at_it(rank) ? rank.is_queued() : rank.member->made <= index && !rank.member->is_cut_short;
  };
  if (index == INT64_MAX || std::ranges::any_of(ranks, holds_up)) return false;
  for (Cursor& rank : ranks) rank.position += is_at_it(rank) ? 1 : 0;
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
  std::deque<std::vector<Cursor>> communicators;
  std::map<std::pair<int, std::uint64_t>, std::vector<const Cursor*>> streams;
  for (auto& [name, communicator] : evidence.communicators) {
    if (!communicator.is_from(Source::log)) continue;
    std::vector<Cursor>& ranks = communicators.emplace_back();
    for (auto& [rank, member] : communicator.members) {
      ranks.push_back({&member});
      mark_lone_transfers(communicator, member);
    }
    for (Cursor& rank : ranks) {
      const Member& member = *rank.member;
      // A communicator is destroyed only when its calls have ended, whatever their order was.
      if (!member.only_stream || member.life == Life::destroyed) continue;
      std::vector<const Cursor*>& stream = streams[{workers.at(&member), *member.only_stream}];
      stream.push_back(&rank);
      rank.stream = &stream;
    }
  }

  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (std::vector<Cursor>& ranks : communicators) {
      while (finish_next(ranks)) has_moved = true;
    }
  }
  for (const std::vector<Cursor>& ranks : communicators) {
    for (const Cursor& rank : ranks) {
      if (rank.next() != nullptr) rank.member->pending.push_back({*rank.next(), !rank.is_queued()});
    }
  }
}

}  // namespace tutti::doctor
