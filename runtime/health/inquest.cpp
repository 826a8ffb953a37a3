#include "runtime/health/inquest.hpp"

#include "runtime/health/disagreement.hpp"

namespace tutti::health {
namespace {

using Conclusion = std::function<void(std::optional<Verdict>)>;
using Deadline = std::chrono::steady_clock::time_point;

constexpr std::chrono::milliseconds time_for_latecomers(400);
constexpr std::chrono::milliseconds pause_between_counts(25);
constexpr std::chrono::seconds time_for_a_busy_rank(4);

// Silence is no evidence, so a rank on a busy host is asked again.
void fetch_log(Caller& caller, int rank, const std::function<void(const Report&)>& then,
               Deadline deadline = std::chrono::steady_clock::now() + time_for_a_busy_rank) {
  const Question everything{.collectives = EntryRing::capacity, .transfers = EntryRing::capacity};
  caller.ask(rank, everything, [=, &caller](const Reports& reports) {
    if (reports.front().state == Standing::State::silent && std::chrono::steady_clock::now() < deadline)
      return caller.after(pause_between_counts, [=, &caller] { fetch_log(caller, rank, then, deadline); });
    if (reports.front().departure != Standing::Departure::unknown) return then(reports.front());
    caller.canvass(last_words, {}, [rank, then](const Reports& all) { then(all.at(rank)); });
  });
}

/// `known` are the logs that showed the difference. They stand in where a busy rank does not answer again in time.
void count_parties(Caller& caller, const Crew& crew, const Reports& known, std::uint64_t index, Deadline deadline,
                   const Conclusion& then) {
  const Question question{.end = index + 2, .collectives = 2, .topic = Question::Topic::difference};
  caller.canvass(question, {}, [=, &caller, &crew](Reports reports) {
    for (const Report& log : known) {
      if (reports.at(log.rank).collective(index) == nullptr) reports.at(log.rank) = log;
    }
    if (!is_undecided(reports, index, crew.size()) || std::chrono::steady_clock::now() >= deadline)
      return then(verdict_on_collective(crew, reports, index));
    caller.after(pause_between_counts,
                 [=, &caller, &crew] { count_parties(caller, crew, known, index, deadline, then); });
  });
}

/// Returns whether the two logs differ. If so, `then` gets the verdict.
bool judge_difference(Caller& caller, const Crew& crew, const Report& a, const Report& b, const Conclusion& then) {
  const std::optional<std::uint64_t> index = first_difference(a, b);
  if (index) count_parties(caller, crew, {a, b}, *index, std::chrono::steady_clock::now() + time_for_latecomers, then);
  return index.has_value();
}

// A rank that gives up a call over a third rank's fault goes on to its next, and so seems to disagree with the rest.
void look_for_a_third_rank(Caller& caller, const Crew& crew, const Report& of_a, const Conclusion& then) {
  caller.canvass({.end = of_a.collectives, .collectives = 1}, {}, [=, &caller, &crew](const Reports& reports) {
    const std::optional<int> third = rank_that_differs(of_a, reports);
    if (!third) return then(std::nullopt);
    fetch_log(caller, *third, [=, &caller, &crew](const Report& of_third) {
      if (!judge_difference(caller, crew, of_a, of_third, then)) then(std::nullopt);
    });
  });
}

}  // namespace

void hold_inquest(Caller& caller, const Crew& crew, int a, int b, Conclusion then) {
  fetch_log(caller, a, [&caller, &crew, b, then = std::move(then)](const Report& of_a) {
    fetch_log(caller, b, [&caller, &crew, of_a, then](const Report& of_b) {
      if (judge_difference(caller, crew, of_a, of_b, then)) return;
      if (const std::optional<Verdict> verdict = verdict_on_transfers(crew, of_a, of_b)) return then(verdict);
      look_for_a_third_rank(caller, crew, of_a, then);
    });
  });
}

}  // namespace tutti::health
