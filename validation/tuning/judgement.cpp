#include "validation/tuning/judgement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/tuning/envelope.hpp"

namespace tutti::tuning {
namespace {

constexpr double deviations_of_a_miss = 3;
constexpr double deviations_of_a_tie = 2;
constexpr Bytes near_enough = 2;  // A factor of size.

/// Of the logarithm of the median. Runs that scatter more than is usual speak for themselves.
double variance_of(const Runs& runs, double noise) {
  const Seconds median = runs.median();
  const auto count = static_cast<double>(runs.times.size());
  double squares = 0;
  for (const Seconds time : runs.times) squares += std::pow(std::log(time / median), 2);
  return std::max(noise * noise, squares / std::max(count - 1, 1.0)) / count;
}

bool is_surely_slower(const Runs& slow, const Runs& fast, double noise) {
  const double gap = std::log(slow.median() / fast.median());
  const bool are_apart = std::min(slow.times.size(), fast.times.size()) >= 5 &&
                         std::ranges::min(slow.times) > std::ranges::max(fast.times);
  return are_apart || gap > deviations_of_a_miss * std::sqrt(variance_of(slow, noise) + variance_of(fast, noise));
}

/// The logarithm of the earlier way's time over the later one's.
struct Lead {
  Bytes size;
  double of_later;
};

std::vector<Lead> leads_around(const Evidence& evidence, const Threshold& threshold) {
  std::vector<Lead> leads;
  for (const auto& [size, ways] : evidence.sizes) {
    const Runs* earlier = evidence.find(size, threshold.earlier);
    const Runs* later = evidence.find(size, threshold.later);
    if (earlier != nullptr && later != nullptr && size >= threshold.first && size <= threshold.last)
      leads.push_back({size, std::log(earlier->median() / later->median())});
  }
  return leads;
}

/// How many of the sizes the earlier way should have, to lose least. Noise may make the curves cross several times.
std::size_t best_split(const std::vector<Lead>& leads, std::size_t given) {
  std::vector<double> losses = {0};
  for (const Lead& lead : leads) losses.push_back(losses.back() + lead.of_later);
  const auto least = std::ranges::min_element(losses);
  return *least < losses[given] ? static_cast<std::size_t>(least - losses.begin()) : given;
}

CrossoverVerdict judge_crossover(const Evidence& evidence, const Threshold& threshold, double noise) {
  CrossoverVerdict verdict{threshold};
  const std::vector<Lead> leads = leads_around(evidence, threshold);
  const auto given =
      static_cast<std::size_t>(std::ranges::lower_bound(leads, threshold.size, {}, &Lead::size) - leads.begin());
  if (given == 0 || given == leads.size()) return verdict;

  const std::size_t split = best_split(leads, given);
  if (split > 0 && split < leads.size()) {
    const Lead& below = leads[split - 1];
    verdict.measured =
        std::max(below.size + 1, size_at_zero(below.size, below.of_later, leads[split].size, leads[split].of_later));
  }
  const auto is_near = [&](Bytes size) {
    return size * near_enough >= threshold.size && size <= near_enough * threshold.size;
  };
  const auto disputed =
      std::span(leads).subspan(std::min(split, given), std::max(split, given) - std::min(split, given));
  const bool is_tie = std::ranges::all_of(disputed, [&](const Lead& lead) {
    return std::abs(lead.of_later) <= deviations_of_a_tie * std::sqrt(2.0) * noise;
  });
  // A way that never leads in a short range crosses its neighbour at that range's far end.
  const Bytes crossing = verdict.measured.value_or(split == 0 ? threshold.first : threshold.last);
  verdict.standing = is_near(crossing) ? Standing::holds : is_tie ? Standing::tie : Standing::moved;
  return verdict;
}

}  // namespace

std::string_view name_of(Standing standing) {
  constexpr std::array<std::string_view, 4> names = {"holds", "tie", "moved", "unmeasured"};
  return names.at(static_cast<std::size_t>(standing));
}

std::optional<SizeVerdict> judge_size(const Evidence& evidence, Bytes size, double noise, double tolerance) {
  const Way chosen = evidence.chosen_at(size);
  const Runs* own = evidence.find(size, chosen);
  if (own == nullptr || evidence.sizes.at(size).size() < 2 || !evidence.is_decided_at(size)) return std::nullopt;
  SizeVerdict verdict{size, chosen, chosen, evidence.section.time_of(chosen, size), own->median(), own->median()};
  for (const auto& [way, runs] : evidence.sizes.at(size)) {
    const Seconds time = runs.median();
    if (!way) verdict.usual_time = time;
    if (time < verdict.best_time) std::tie(verdict.best, verdict.best_time) = std::pair(way, time);
    if (verdict.time / time - 1 <= tolerance) continue;
    verdict.is_past_tolerance = true;
    verdict.is_miss = verdict.is_miss || is_surely_slower(*own, runs, noise);
  }
  return verdict;
}

Judgement judge(const Evidence& evidence, double tolerance) {
  Judgement judgement{evidence.noise(), {}, {}, {}};
  for (const auto& [size, ways] : evidence.sizes) {
    if (const auto verdict = judge_size(evidence, size, judgement.noise, tolerance))
      judgement.sizes.push_back(*verdict);
    for (const auto& [way, runs] : ways) {
      if (const std::optional<Seconds> predicted = evidence.section.time_of(way, size))
        judgement.errors.push_back(*predicted / runs.median() - 1);
    }
  }
  for (const Threshold& threshold : thresholds_of(evidence.section)) {
    if (evidence.is_decided_at(threshold.size - 1) && evidence.is_decided_at(threshold.size))
      judgement.crossovers.push_back(judge_crossover(evidence, threshold, judgement.noise));
  }
  return judgement;
}

Summary summarise(std::span<const Judgement> judgements) {
  Summary summary;
  std::vector<double> errors;
  std::vector<double> gains;
  for (const Judgement& judgement : judgements) {
    for (const SizeVerdict& verdict : judgement.sizes) {
      ++summary.sizes;
      summary.misses += verdict.is_miss ? 1 : 0;
      summary.mean_regret += verdict.regret();
      summary.worst_regret = std::max(summary.worst_regret, verdict.regret());
      if (verdict.usual_time) gains.push_back(std::log(*verdict.usual_time / verdict.time));
    }
    for (const CrossoverVerdict& crossover : judgement.crossovers) ++summary.crossovers[crossover.standing];
    for (const double error : judgement.errors) errors.push_back(std::abs(error));
  }
  summary.mean_regret /= std::max(summary.sizes, 1);
  summary.predictions = static_cast<int>(errors.size());
  if (!errors.empty()) summary.median_error = median_of(errors);
  if (gains.empty()) return summary;
  summary.mean_gain = std::exp(std::accumulate(gains.begin(), gains.end(), 0.0) / static_cast<double>(gains.size()));
  summary.least_gain = std::exp(std::ranges::min(gains));
  return summary;
}

}  // namespace tutti::tuning
