#include "sim/tuning/thresholds.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "models/tuning/envelope.hpp"

namespace tutti::tuning {
namespace {

constexpr double least_saving = 0.02;
constexpr double near_the_best = 1.03;
/// Of equal times, that with less forced wins.
constexpr double cost_of_forcing = 1.0005;

Seconds time_or_for_ever(const Timings& timings, const Choice& choice, Bytes size) {
  return timings.knows(choice, size) ? timings.time(choice, size) : for_ever;
}

std::vector<Choice> simulated_choices(const Timings& timings) {
  std::set<Choice> choices;
  for (const auto& [entry, time] : timings.all()) choices.insert(entry.first);
  return {choices.begin(), choices.end()};
}

/// Follows each choice that is near the best at a size to the sizes on either side, for as long as it stays so.
void follow_leaders(Timings& timings, const std::vector<Bytes>& sizes) {
  const std::vector<Choice> choices = simulated_choices(timings);
  for (std::size_t known = 0; std::exchange(known, timings.all().size()) < timings.all().size();) {
    std::vector<Timings::Entry> wanted;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      Seconds best = for_ever;
      for (const Choice& choice : choices) best = std::min(best, time_or_for_ever(timings, choice, sizes[i]));
      for (const Choice& choice : choices) {
        if (time_or_for_ever(timings, choice, sizes[i]) >= near_the_best * best) continue;
        if (i > 0) wanted.emplace_back(choice, sizes[i - 1]);
        if (i + 1 < sizes.size()) wanted.emplace_back(choice, sizes[i + 1]);
      }
    }
    timings.simulate(wanted);
  }
}

std::vector<Choice> winners_at(const Timings& timings, const std::vector<Bytes>& sizes) {
  const std::vector<Choice> choices = simulated_choices(timings);
  std::vector<std::vector<double>> times;
  for (const Choice& choice : choices) {
    const double handicap = (choice.channels > 0 ? cost_of_forcing : 1) * (choice.chunk > 0 ? cost_of_forcing : 1);
    std::vector<double>& row = times.emplace_back();
    for (const Bytes size : sizes) row.push_back(handicap * time_or_for_ever(timings, choice, size).count());
  }
  std::vector<Choice> winners;
  for (const std::size_t index : lower_envelope(times, least_saving)) winners.push_back(choices[index]);
  return winners;
}

/// `earlier` is at least as fast at `low`, and `later` is faster at `high`.
struct Bracket {
  Choice earlier;
  Choice later;
  Bytes low;
  Bytes high;

  void ask(Bytes size, std::vector<Timings::Entry>& wanted) const {
    wanted.emplace_back(earlier, size);
    wanted.emplace_back(later, size);
  }
  [[nodiscard]] bool has_passed(const Timings& timings, Bytes size) const {
    return timings.time(later, size) < timings.time(earlier, size);
  }
  [[nodiscard]] Bytes middle() const { return low + (high - low) / 2; }
};

/// Where a winner's neighbour turns out to be no slower at its size, that takes the size over.
std::vector<Bracket> bracket_changes(Timings& timings, const std::vector<Bytes>& sizes, std::vector<Choice>& winners) {
  while (true) {
    std::vector<Bracket> brackets;
    std::vector<Timings::Entry> wanted;
    for (std::size_t i = 1; i < sizes.size(); ++i) {
      if (winners[i] == winners[i - 1]) continue;
      brackets.push_back({winners[i - 1], winners[i], sizes[i - 1], sizes[i]});
      for (const Bytes size : {sizes[i - 1], sizes[i]}) brackets.back().ask(size, wanted);
    }
    timings.simulate(wanted);
    const auto wrong = std::ranges::find_if(brackets, [&](const Bracket& bracket) {
      return bracket.has_passed(timings, bracket.low) || !bracket.has_passed(timings, bracket.high);
    });
    if (wrong == brackets.end()) return brackets;
    const bool is_late = wrong->has_passed(timings, wrong->low);
    const auto place = std::ranges::find(sizes, is_late ? wrong->low : wrong->high) - sizes.begin();
    winners[place] = is_late ? wrong->later : wrong->earlier;
  }
}

void bisect(Timings& timings, std::vector<Bracket>& brackets) {
  while (true) {
    std::vector<Timings::Entry> wanted;
    for (const Bracket& bracket : brackets) {
      if (bracket.middle() > bracket.low) bracket.ask(bracket.middle(), wanted);
    }
    if (wanted.empty()) return;
    timings.simulate(wanted);
    for (Bracket& bracket : brackets) {
      const Bytes middle = bracket.middle();
      (bracket.has_passed(timings, middle) ? bracket.high : bracket.low) = middle;
    }
  }
}

}  // namespace

std::vector<Reign> find_reigns(Timings& timings, const std::vector<Bytes>& sizes) {
  follow_leaders(timings, sizes);
  std::vector<Choice> winners = winners_at(timings, sizes);
  std::vector<Bracket> brackets = bracket_changes(timings, sizes, winners);
  bisect(timings, brackets);
  std::vector<Reign> reigns = {{sizes.front(), winners.front()}};
  for (const Bracket& bracket : brackets) reigns.push_back({bracket.high, bracket.later});
  return reigns;
}

}  // namespace tutti::tuning
