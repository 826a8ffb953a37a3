#include "validation/checkup/shortfall.hpp"

#include <map>
#include <set>

namespace tutti::checkup {
namespace {

// Launches, proxies and schedulers move a latency far more than they move a bandwidth.
constexpr double latency_factor = 4;
constexpr Seconds latency_slack = Microseconds(100);
constexpr std::size_t most_controls = 3;

/// Each figure at `share` of the way from the fastest run to the slowest.
Timing quantile(std::vector<Timing> runs, double share) {
  if (runs.empty()) return {};
  const auto place = static_cast<std::size_t>(share * static_cast<double>(runs.size() - 1));
  Timing found;
  for (const auto figure : {&Timing::latency, &Timing::transfer}) {
    std::ranges::sort(runs, {}, figure);
    found.*figure = runs[place].*figure;
  }
  return found;
}

std::vector<Timing> bests_of(std::span<const Path> paths, std::span<const std::size_t> members) {
  std::vector<Timing> bests;
  for (const std::size_t member : members) bests.push_back(paths[member].best());
  return bests;
}

Verdict verdict_on(const Path& path, const Family& family, const Standard& standard) {
  if (path.wrong > 0) return Verdict::corrupt;
  if (!standard.falls_short(path.best(), family.yardstick())) return Verdict::fine;
  if (path.alone.size() < runs_to_confirm) return Verdict::unconfirmed;
  const bool stands_out =
      (standard.lacks_bandwidth(path.best(), family.yardstick()) && path.best().transfer > family.noise.transfer) ||
      (Standard::is_late(path.best(), family.yardstick()) && path.best().latency > family.noise.latency);
  return stands_out ? Verdict::slow : Verdict::noisy;
}

}  // namespace

bool Standard::lacks_bandwidth(const Timing& timing, const Timing& expected) const {
  return timing.transfer * (1 - tolerance) > expected.transfer;
}

bool Standard::is_late(const Timing& timing, const Timing& expected) {
  return timing.latency > latency_factor * expected.latency + latency_slack;
}

std::span<const std::size_t> Family::controls() const {
  const std::span fastest = std::span(members).first(members.size() / 4 + 1);
  return fastest.last(std::min(most_controls, fastest.size()));
}

std::vector<Family> families_of(std::span<const Path> paths, const Standard& standard) {
  std::map<std::string, std::vector<std::size_t>> by_kind;
  for (std::size_t index = 0; index < paths.size(); ++index) by_kind[paths[index].forecast.kind].push_back(index);
  std::vector<Family> families;
  for (auto& [kind, members] : by_kind) {
    std::ranges::stable_sort(members, {}, [&](std::size_t member) { return paths[member].in_round.transfer; });
    Family& family = families.emplace_back(Family{kind, members});
    family.usual = {quantile(bests_of(paths, members), 0.25).latency,
                    quantile(bests_of(paths, family.controls()), 0.5).transfer};
    family.predicted = paths[members.front()].forecast.timing;
    family.misses_prediction = family.predicted && standard.falls_short(family.usual, *family.predicted);
    family.is_held_to_prediction = standard.trusts_forecasts && family.predicted && !family.misses_prediction;
    std::vector<Timing> healthy_runs;
    for (const std::size_t control : family.controls()) {
      const Path& path = paths[control];
      if (standard.falls_short(path.best(), family.yardstick())) continue;
      healthy_runs.insert(healthy_runs.end(), path.alone.begin(), path.alone.end());
    }
    family.noise = quantile(healthy_runs, 0.8);
  }
  return families;
}

std::vector<Verdict> verdicts_on(std::span<const Path> paths, const Standard& standard) {
  std::vector<Verdict> verdicts(paths.size());
  for (const Family& family : families_of(paths, standard)) {
    for (const std::size_t member : family.members) verdicts[member] = verdict_on(paths[member], family, standard);
  }
  return verdicts;
}

std::vector<std::size_t> paths_in_doubt(std::span<const Path> paths, const Standard& standard) {
  const std::vector<Family> families = families_of(paths, standard);
  std::set<std::size_t> chosen;
  std::multimap<double, std::pair<std::size_t, const Family*>, std::greater<>> worst_first;
  for (const Family& family : families) {
    for (const std::size_t control : family.controls()) {
      if (paths[control].alone.size() < (family.misses_prediction ? runs_to_confirm : 1)) chosen.insert(control);
    }
    const Timing expected = family.yardstick();
    for (const std::size_t member : family.members) {
      const Path& path = paths[member];
      if (verdict_on(path, family, standard) != Verdict::unconfirmed) continue;
      const double lateness = Standard::is_late(path.best(), expected) ? path.best().latency / expected.latency : 0;
      worst_first.emplace(std::max(lateness, path.best().transfer / expected.transfer), std::pair(member, &family));
    }
  }
  if (!chosen.empty()) return {chosen.begin(), chosen.end()};  // The yardsticks come first.

  std::size_t begun = std::ranges::count_if(paths, [](const Path& path) { return !path.alone.empty(); });
  for (const auto& entry : worst_first) {
    const auto [index, family] = entry.second;
    if (paths[index].alone.empty() && begun++ >= most_paths_alone) continue;
    chosen.insert(index);
    chosen.insert(family->controls().begin(), family->controls().end());  // They meet the same noise.
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace tutti::checkup
