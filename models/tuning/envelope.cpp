#include "models/tuning/envelope.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::tuning {
namespace {

double log_of(Bytes size) {
  return std::log(static_cast<double>(std::max<Bytes>(size, 1)));
}

/// The point of the curve that is nearest to the middle of the range's own points.
const Curve::Point* middle_of(const Range& range, const Curve& curve) {
  const auto first = std::ranges::lower_bound(curve.points, range.from, {}, &Curve::Point::size);
  const auto end = std::ranges::upper_bound(curve.points, range.to, {}, &Curve::Point::size);
  if (first >= end) return nullptr;
  const double middle = (log_of(first->size) + log_of(std::prev(end)->size)) / 2;
  return &*std::ranges::min_element(first, end, {},
                                    [&](const Curve::Point& point) { return std::abs(log_of(point.size) - middle); });
}

/// Another algorithm or protocol with another time, since the rest are often the same run. Failing that, any other.
std::optional<Rival> runner_up_of(const Section& section, const Range& range, Seconds time) {
  std::optional<Rival> best;
  const auto place_of = [&](const Rival& rival) {
    const bool is_kin =
        rival.recipe.algorithm == range.choice.algorithm && rival.recipe.protocol == range.choice.protocol;
    return std::pair(is_kin || rival.ratio == 1, rival.ratio);
  };
  for (const Curve& curve : section.curves) {
    const std::optional<Seconds> other = curve.time_at(range.at);
    if (!other || !curve.recipe || curve.recipe == range.choice) continue;
    const Rival rival{*curve.recipe, *other / time};
    if (!best || place_of(rival) < place_of(*best)) best = rival;
  }
  return best;
}

}  // namespace

std::vector<std::size_t> lower_envelope(const std::vector<std::vector<double>>& times, double least_saving) {
  const std::size_t sizes = times.at(0).size();
  // The least cost of this size and all later ones, for each choice here.
  std::vector<std::vector<double>> costs(sizes + 1, std::vector<double>(times.size()));
  for (std::size_t size = sizes; size-- > 0;) {
    const double after_a_change = std::ranges::min(costs[size + 1]) + least_saving;
    for (std::size_t choice = 0; choice < times.size(); ++choice)
      costs[size][choice] = std::log(times[choice][size]) + std::min(costs[size + 1][choice], after_a_change);
  }
  std::vector<std::size_t> taken;
  for (std::size_t size = 0; size < sizes; ++size) {
    const auto best = std::ranges::min_element(costs[size]);
    const bool stays = size > 0 && costs[size][taken.back()] <= *best + least_saving;
    taken.push_back(stays ? taken.back() : static_cast<std::size_t>(best - costs[size].begin()));
  }
  return taken;
}

void annotate(Section& section, const std::function<std::optional<Recipe>(Bytes)>& usual_at) {
  for (Range& range : section.ranges) {
    const Curve* own = section.curve_of(range.choice);
    const Curve::Point* middle = own == nullptr ? nullptr : middle_of(range, *own);
    if (middle == nullptr) continue;
    range.at = middle->size;
    range.time = middle->time;
    range.runner_up = runner_up_of(section, range, middle->time);
    range.usual.reset();
    const std::optional<Seconds> usual_time = section.time_of(std::nullopt, range.at);
    if (const std::optional<Recipe> recipe = usual_at(range.at); recipe && usual_time) {
      range.usual = {*recipe, *usual_time / middle->time};
    }
  }
}

Bytes size_at_zero(Bytes below, double at_below, Bytes above, double at_above) {
  const double share = at_below == at_above ? 0.5 : std::clamp(at_below / (at_below - at_above), 0.0, 1.0);
  const auto size = static_cast<Bytes>(std::llround(std::exp(std::lerp(log_of(below), log_of(above), share))));
  return std::clamp(size, std::min(below, above), std::max(below, above));
}

}  // namespace tutti::tuning
