#include "runtime/health/inquest.hpp"

#include "runtime/health/disagreement.hpp"

namespace tutti::health {
namespace {

using Conclusion = std::function<void(std::optional<Verdict>)>;
using Deadline = std::chrono::steady_clock::time_point;

constexpr std::chrono::milliseconds time_for_latecomers(400);
constexpr std::chrono::milliseconds pause_between_counts(25);

void fetch_log(Caller& caller, int rank, const std::function<void(const Report&)>& then) {
  const Question everything{.collectives = EntryRing::capacity, .transfers = EntryRing::capacity};
  caller.ask(rank, everything, [&caller, rank, then](const Reports& reports) {
    if (reports.front().departure != Standing::Departure::unknown) return then(reports.front());
    caller.canvass(last_words, {}, [rank, then](const Reports& all) { then(all.at(rank)); });
  });
}

void count_parties(Caller& caller, const Crew& crew, std::uint64_t index, Deadline deadline, const Conclusion& then) {
  const Question question{.end = index + 2, .collectives = 2, .topic = Question::Topic::difference};
  caller.canvass(question, {}, [=, &caller, &crew](const Reports& reports) {
    if (!is_undecided(reports, index, crew.size()) || std::chrono::steady_clock::now() >= deadline)
      return then(verdict_on_collective(crew, reports, index));
    caller.after(pause_between_counts, [=, &caller, &crew] { count_parties(caller, crew, index, deadline, then); });
  });
}

}  // namespace

void hold_inquest(Caller& caller, const Crew& crew, int a, int b, Conclusion then) {
  fetch_log(caller, a, [&caller, &crew, b, then = std::move(then)](const Report& of_a) {
    fetch_log(caller, b, [&caller, &crew, of_a, then](const Report& of_b) {
      const std::optional<std::uint64_t> index = first_difference(of_a, of_b);
      if (!index) return then(verdict_on_transfers(crew, of_a, of_b));
      count_parties(caller, crew, *index, std::chrono::steady_clock::now() + time_for_latecomers, then);
    });
  });
}

}  // namespace tutti::health
