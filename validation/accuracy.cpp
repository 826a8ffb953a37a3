#include "validation/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

namespace tutti {
namespace {

template <class KeyOf>
auto grouped(std::span<const Scored> points, KeyOf key_of) {
  return grouped_by(points, [&](const Scored& point) { return key_of(point.measured); });
}

/// All that bears on a time, but for the size and what was forced.
auto conditions_of(const Measurement& row) {
  return std::tuple(row.topology, row.nodes, row.ranks, row.shares_gpus, row.call.collective, row.call.type,
                    row.call.op, row.graph, row.library, row.source, row.exchange);
}

auto forced_choice_of(const Measurement& row) {
  return std::tuple(row.algorithm, row.protocol, row.channels);
}

Breakdown breakdown_of(const std::string& name, std::span<const Scored> points) {
  Breakdown breakdown{name, figures_of(points), {}};
  for (const auto& [band, members] : grouped(points, [](const Measurement& row) { return band_of(row.size); })) {
    breakdown.bands.at(band) = figures_of(members);
  }
  return breakdown;
}

std::vector<Breakdown> breakdowns_by(std::span<const Scored> points, std::string (*name_for)(const Measurement&)) {
  std::vector<Breakdown> breakdowns;
  for (const auto& [name, members] : grouped(points, name_for)) breakdowns.push_back(breakdown_of(name, members));
  return breakdowns;
}

std::vector<Series> series_of(std::span<const Scored> points) {
  const auto key_of = [](const Measurement& row) { return std::pair(conditions_of(row), forced_choice_of(row)); };
  std::vector<Series> series;
  for (auto& [key, members] : grouped(points, key_of)) {
    std::ranges::stable_sort(members, {}, [](const Scored& point) { return point.measured.size; });
    const ErrorFigures figures = figures_of(members);
    series.push_back({std::move(members), figures});
  }
  std::ranges::stable_sort(series, std::greater{}, [](const Series& one) { return one.figures.median; });
  return series;
}

/// Repeats of one choice are no contest.
bool offers_a_choice(const std::vector<Scored>& rows) {
  return std::ranges::any_of(
      rows, [&](const Scored& row) { return forced_choice_of(row.measured) != forced_choice_of(rows[0].measured); });
}

ForcedCheck forced_check_of(std::span<const Scored> points) {
  constexpr double rounding = 1e-12;  // 105 us against 100 us is within 5%.
  const auto key_of = [](const Measurement& row) { return std::pair(conditions_of(row), row.size); };
  ForcedCheck check;
  for (auto& [key, rows] : grouped(points, key_of)) {
    std::erase_if(rows, [](const Scored& row) { return row.measured.algorithm.empty() && !row.measured.protocol; });
    if (!offers_a_choice(rows)) continue;
    ++check.sizes;
    ForcedContest contest{std::ranges::min(rows, {}, &Scored::predicted),
                          std::ranges::min(rows, {}, [](const Scored& row) { return row.measured.time; })};
    if (contest.regret() > tolerated_regret + rounding) check.misses.push_back(std::move(contest));
  }
  std::ranges::stable_sort(check.misses, std::greater{}, &ForcedContest::regret);
  return check;
}

}  // namespace

ErrorFigures figures_of_errors(const std::vector<double>& signed_errors) {
  if (signed_errors.empty()) return {};
  std::vector<double> errors = signed_errors;
  for (double& error : errors) error = std::abs(error);
  return {static_cast<int>(errors.size()), median_of(errors), percentile(errors, 0.9), median_of(signed_errors)};
}

ErrorFigures figures_of(std::span<const Scored> points) {
  std::vector<double> errors;
  for (const Scored& point : points) errors.push_back(point.signed_error());
  return figures_of_errors(errors);
}

std::size_t band_of(Bytes size) {
  constexpr Bytes mebibyte = 1 << 20;
  if (size < mebibyte) return 0;
  return size <= 64 * mebibyte ? 1 : 2;
}

Accuracy accuracy_of(std::span<const Scored> points) {
  return {breakdown_of("all", points), breakdowns_by(points, [](const Measurement& row) { return row.topology; }),
          breakdowns_by(points, [](const Measurement& row) { return row.subject(); }), series_of(points),
          forced_check_of(points)};
}

}  // namespace tutti
