#include "validation/doctor/stalls.hpp"

#include <algorithm>
#include <climits>
#include <tuple>
#include <unordered_set>

#include "models/error.hpp"

namespace tutti::doctor {
namespace {

/// Each call that is waited in is compared with every rank of its communicator.
constexpr std::int64_t max_suspects = 5'000'000;

struct Wait {
  const Communicator* communicator;
  const Member* member;
  const Pending* pending;
};

class StallFinder {
 public:
  StallFinder(const Evidence& evidence, const Workers& workers) : workers_(workers) {
    for (const auto& [name, communicator] : evidence.communicators) {
      for (const auto& [rank, member] : communicator.members) {
        for (const Pending& pending : member.pending) {
          waits_[workers.at(&member)].push_back({&communicator, &member, &pending});
        }
      }
    }
    for (auto& [worker, waits] : waits_) keep_running(waits);
  }

  std::vector<Stall> find() {
    std::map<int, std::size_t> stall_of_worker;
    for (const auto& [worker, waits] : waits_) {
      const Wait* wait = most_telling(waits);
      if (wait == nullptr) continue;
      const std::size_t index = stall_of_worker[worker] = stall_at(*wait);
      stalls_[index].waiters.push_back(wait->member->rank);
      stalls_[index].seconds = std::max(stalls_[index].seconds, wait->pending->seconds);
    }
    for (Stall& stall : stalls_) {
      for (Blocker& blocker : stall.blockers) {
        if (blocker.member == nullptr || !blocker.member->answered()) continue;
        const auto found = stall_of_worker.find(workers_.at(blocker.member));
        if (found != stall_of_worker.end()) blocker.stall = found->second;
      }
    }
    return std::move(stalls_);
  }

 private:
  /// A worker's oldest unfinished call has nothing before it, and may be in a group with its other transfers.
  void keep_running(std::vector<Wait>& waits) {
    std::ranges::sort(waits, {}, [](const Wait& wait) {
      return std::pair(-wait.pending->seconds.value_or(0), wait.pending->call.order);
    });
    const Wait oldest = waits.front();
    std::erase_if(waits, [&](const Wait& wait) {
      const bool are_grouped =
          wait.member == oldest.member && wait.pending->call.is_transfer() && oldest.pending->call.is_transfer();
      return !wait.pending->is_running && wait.pending != oldest.pending && !are_grouped;
    });
    for (const Wait& wait : waits) running_.insert(wait.pending);
  }

  /// The oldest of those with the surest cause.
  const Wait* most_telling(const std::vector<Wait>& waits) {
    const Wait* best = nullptr;
    int least_doubt = INT_MAX;
    for (const Wait& wait : waits) {
      if (wait.pending->seconds.value_or(least_stall_seconds) < least_stall_seconds) continue;
      const std::vector<Blocker>& blockers = stalls_[stall_at(wait)].blockers;
      const int doubt = blockers.empty() ? INT_MAX - 1 : static_cast<int>(blockers.front().absence);
      if (doubt >= least_doubt) continue;
      best = &wait;
      least_doubt = doubt;
    }
    return best;
  }

  std::size_t stall_at(const Wait& wait) {
    const RecordedCall& call = wait.pending->call;
    const auto [found, is_new] = indexes_.try_emplace(
        {wait.communicator, call.is_transfer() ? wait.pending : nullptr, call.index}, stalls_.size());
    if (!is_new) return found->second;
    suspects_ += call.is_transfer() ? 1 : wait.communicator->size;
    if (suspects_ > max_suspects) {
      throw InputError("the calls that are waited in are past the limit of {} ranks in all; give fewer files",
                       max_suspects);
    }
    stalls_.push_back({wait.communicator, call, blockers_of(wait)});
    return found->second;
  }

  [[nodiscard]] std::vector<Blocker> blockers_of(const Wait& wait) const {
    const Communicator& communicator = *wait.communicator;
    const RecordedCall& call = wait.pending->call;
    std::vector<Blocker> blockers;
    const auto consider = [&](int rank) {
      const auto found = communicator.members.find(rank);
      if (found == communicator.members.end()) {
        if (wait.member->source != Source::log) blockers.push_back({rank, Absence::unrecorded});
      } else if (const auto absence = absence_of(found->second, call, wait.member->rank)) {
        blockers.push_back({rank, *absence, &found->second});
      }
    };
    if (call.is_transfer()) {
      consider(call.peer);
      return blockers;
    }
    for (const auto& [rank, member] : communicator.members) consider(rank);
    for (const int rank : communicator.absent_ranks()) consider(rank);
    // Ranks that seem to have it queued may be done with it, or wait for the same rank.
    if (std::ranges::any_of(blockers, [](const Blocker& one) { return one.absence < Absence::queued; })) {
      std::erase_if(blockers, [](const Blocker& one) { return one.absence >= Absence::queued; });
    }
    return blockers;
  }

  /// Nothing for a rank that is in the call of rank `waiter`, or past it.
  [[nodiscard]] std::optional<Absence> absence_of(const Member& member, const RecordedCall& call, int waiter) const {
    if (!member.answered()) return member.life == Life::gone ? Absence::gone : Absence::silent;
    const bool has_made = call.is_transfer() ? member.counterpart(call, waiter) != nullptr : member.made > call.index;
    if (!has_made) return member.is_cut_short ? std::nullopt : std::optional(Absence::never_called);
    for (const Pending& pending : member.pending) {
      const RecordedCall& own = pending.call;
      if (own.is_transfer() != call.is_transfer()) continue;
      if (own.is_transfer() && (own.peer != waiter || own.operation->is_send() == call.operation->is_send())) continue;
      const bool has_arrived = own.index > call.index || (own.index == call.index && running_.contains(&pending));
      return has_arrived ? std::nullopt : std::optional(Absence::queued);
    }
    // A flight record lists only the call that runs.
    return member.source == Source::flight_record ? std::optional(Absence::queued) : std::nullopt;
  }

  const Workers& workers_;
  std::map<int, std::vector<Wait>> waits_;
  std::unordered_set<const Pending*> running_;
  std::map<std::tuple<const Communicator*, const Pending*, std::int64_t>, std::size_t> indexes_;
  std::vector<Stall> stalls_;
  std::int64_t suspects_ = 0;
};

}  // namespace

std::vector<Stall> find_stalls(const Evidence& evidence, const Workers& workers) {
  return StallFinder(evidence, workers).find();
}

}  // namespace tutti::doctor
