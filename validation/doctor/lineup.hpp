#pragma once

#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

/// Walks through a communicator's collectives, with all of its ranks side by side.
class Lineup {
 public:
  struct Entry {
    const Member* member;
    const RecordedCall* call;
  };

  explicit Lineup(const Communicator& communicator) {
    for (const auto& [rank, member] : communicator.members) cursors_.emplace_back(&member, member.collectives.begin());
  }

  /// Moves to the next index that any rank holds. Returns false past the last.
  bool advance() {
    entries_.clear();
    for (const auto& [member, next] : cursors_) {
      if (next == member->collectives.end() || (!entries_.empty() && next->index > index())) continue;
      if (!entries_.empty() && next->index < index()) entries_.clear();
      entries_.push_back({member, &*next});
    }
    for (auto& [member, next] : cursors_) {
      if (next != member->collectives.end() && next->index == index()) ++next;
    }
    return !entries_.empty();
  }

  [[nodiscard]] std::int64_t index() const { return entries_.front().call->index; }
  /// The ranks that hold this call, in their order.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<std::pair<const Member*, std::deque<RecordedCall>::const_iterator>> cursors_;
  std::vector<Entry> entries_;
};

}  // namespace tutti::doctor
