#include "runtime/health/absence.hpp"

#include <map>

namespace tutti::health {
namespace {

/// A rank that has left may have done its part, and the others may only be slow to finish theirs.
constexpr std::int64_t milliseconds_before_a_guess = 1500;

struct Partner {
  const Report* report;
  bool has_made_its_call;
};

std::vector<Partner> partners_in(const Wait& wait) {
  const Entry& call = wait.own.waiting_in;
  std::vector<Partner> partners;
  for (const Report& report : wait.reports) {
    bool has_made = !call.is_collective() || report.collectives > call.index;
    const Traffic theirs = report.traffic_with(wait.own.rank);
    bool is_needed = call.is_collective() || (call.is_forgotten() && wait.own.traffic_with(report.rank).is_any());
    for (const Entry& entry : wait.own.latest_transfers) {
      if (call.is_collective() || entry.way != call.way || entry.root != report.rank) continue;
      is_needed = true;
      has_made = has_made && entry.history < (entry.kind == Entry::Kind::send ? theirs.receives : theirs.sends);
    }
    if (is_needed && report.rank != wait.own.rank) partners.push_back({&report, has_made && report.tells_its_calls()});
  }
  return partners;
}

/// Whether no rank can finish it before all have begun.
bool needs_everyone(const Entry& call) {
  return call.is_collective() && !call.is_forgotten() && !has_root(call.collective) &&
         call.collective != Collective::sendrecv;
}

/// Even if those that have left did their part. A rank that is not seen in the call may have it queued.
bool may_explain_the_wait(const Report& partner, const Entry& call) {
  if (partner.state == Standing::State::silent) return true;
  return !needs_everyone(call) && !(call.is_collective() && partner.is_in(call));
}

/// As the end of a sentence about one rank, or about several.
std::string progress_of(const Partner& partner, const Entry& call, bool are_several) {
  const Report& report = *partner.report;
  const char* has = are_several ? "have" : "has";
  const char* is = are_several ? "are" : "is";
  if (report.state == Standing::State::silent) return fmt::format("{} stopped, or cannot be reached", is);
  if (report.has_left()) return fmt::format("{} left", has);
  const bool is_waiting = report.state == Standing::State::waiting;
  if (!partner.has_made_its_call) {
    const std::string missing = fmt::format("{} never made {}", has, call.is_collective() ? "it" : "the matching call");
    return is_waiting ? fmt::format("{}, and {} waiting in {}", missing, is, title_of(report.waiting_in)) : missing;
  }
  if (is_waiting) return fmt::format("{} made it, and {} running {}", has, is, title_of(report.waiting_in));
  return fmt::format("{} it queued behind other work{}", has, needs_everyone(call) ? "" : ", or finished");
}

}  // namespace

std::optional<Verdict> verdict_on_absence(const Wait& wait) {
  const Entry& call = wait.own.waiting_in;
  const Report* suspect = nullptr;
  bool another_is_late = false;
  for (const auto& [report, has_made_its_call] : partners_in(wait)) {
    if (!report->has_left()) {
      another_is_late = another_is_late || may_explain_the_wait(*report, call);
    } else if (report->departure == Standing::Departure::cut_short) {
      return verdict_on_abort(wait.crew, *report);
    } else if (report->tells_its_calls() && !has_made_its_call) {
      return Verdict{ncclRemoteError, report->rank,
                     fmt::format("{} has left without its part in {} of rank {}", wait.crew.name(report->rank),
                                 title_of(call), wait.own.rank)};
    } else if (suspect == nullptr && (report->departure != Standing::Departure::finished || call.is_captured)) {
      suspect = report;
    }
  }
  if (suspect == nullptr || another_is_late || wait.own.waited_milliseconds < milliseconds_before_a_guess)
    return std::nullopt;
  return Verdict{ncclRemoteError, suspect->rank,
                 fmt::format("{} has left or died, while rank {} still waits in {}", wait.crew.name(suspect->rank),
                             wait.own.rank, title_of(call))};
}

std::string explanation_of(const Wait& wait) {
  const Entry& call = wait.own.waiting_in;
  std::vector<int> waiting = {wait.own.rank};
  std::map<std::string, std::pair<Partner, std::vector<int>>> others;
  for (const Partner& partner : partners_in(wait)) {
    if (call.is_collective() && partner.report->is_in(call)) {
      waiting.push_back(partner.report->rank);
    } else {
      others.try_emplace(progress_of(partner, call, false), partner, std::vector<int>())
          .first->second.second.push_back(partner.report->rank);
    }
  }
  std::ranges::sort(waiting);
  std::string text = fmt::format("still waiting after {} s on communicator {:016x}: {} {} running {}",
                                 wait.own.waited_milliseconds / 1000, wait.crew.communicator, numbers_of(waiting),
                                 waiting.size() == 1 ? "is" : "are", title_of(call));
  constexpr int most_clauses = 6;
  int clauses = 0;
  for (const auto& [key, group] : others) {
    if (++clauses > most_clauses) return text + "; `tutti doctor --live` shows the rest";
    text +=
        fmt::format("; {} {}", wait.crew.names(group.second), progress_of(group.first, call, group.second.size() > 1));
  }
  return text;
}

Verdict verdict_on_abort(const Crew& crew, const Report& aborted) {
  return {ncclRemoteError, aborted.rank,
          fmt::format("{} was aborted in the middle of {}", crew.name(aborted.rank), title_of(aborted.waiting_in))};
}

}  // namespace tutti::health
