#include "validation/regression/noise.hpp"

#include <algorithm>
#include <cmath>

#include "validation/accuracy.hpp"

namespace tutti::regression {
namespace {

constexpr std::size_t wanted_places = 10;
constexpr std::size_t fewest_samples = 4;

// What stands in for missing samples.
constexpr double assumed_latency_noise = 0.05;
constexpr double assumed_bandwidth_noise = 0.01;

/// A root mean square in which spikes and real steps count no more than large noise.
double deviation_of(const std::vector<double>& magnitudes) {
  const double limit = 3.5 * percentile(magnitudes, 0.6);  // Three deviations of a normal distribution.
  double squares = 0;
  for (const double magnitude : magnitudes) squares += std::pow(std::min(magnitude, limit), 2);
  return std::sqrt(squares / static_cast<double>(magnitudes.size()));
}

}  // namespace

double Strictness::floor() const {
  return std::log1p(threshold);
}

double Strictness::raised(double deviations) const {
  constexpr double points_in_sweep = 32;
  return deviations * (1 + std::log(std::max(1.0, static_cast<double>(points) / points_in_sweep)) / 10);
}

Scatter::Scatter(const Curve& curve, std::size_t span)
    : knee_(latency_bound_points(curve)), samples_(curve.size()), span_(span) {}

void Scatter::add(std::size_t first, double sample) {
  samples_.at(first).push_back(std::abs(sample));
}

std::vector<std::size_t> Scatter::places_around(Band band, bool alike) const {
  std::vector<std::size_t> places;
  const auto take = [&](std::size_t first) {
    if (first >= samples_.size() || samples_[first].empty()) return;
    if (!alike || is_latency_bound(first) == is_latency_bound(band.first)) places.push_back(first);
  };
  for (std::size_t first = band.first; first + span_ <= band.last + 1; ++first) take(first);
  for (std::size_t distance = 0; distance < wanted_places && places.size() < wanted_places; ++distance) {
    if (band.first >= span_ + distance) take(band.first - span_ - distance);
    take(band.last + 1 + distance);
  }
  return places;
}

double Scatter::around(Band band) const {
  const bool is_short = is_latency_bound(band.first);
  std::vector<std::size_t> places = places_around(band, is_short == is_latency_bound(band.last));
  if (places.size() < wanted_places / 2) places = places_around(band, false);
  std::vector<double> found;
  for (const std::size_t place : places) found.insert(found.end(), samples_[place].begin(), samples_[place].end());
  if (found.size() < fewest_samples) {
    found.resize(fewest_samples, is_short ? assumed_latency_noise : assumed_bandwidth_noise);
  }
  return deviation_of(found) * (1 + 3 / static_cast<double>(found.size()));
}

bool shows_stall(const Curve& curve, Band band) {
  const double far = std::log(1.5);
  double fastest_larger = curve.back().log_time;
  std::vector<double> excesses;
  for (std::size_t i = curve.size(); i-- > band.first;) {
    fastest_larger = std::min(fastest_larger, curve[i].log_time);
    if (i <= band.last) excesses.push_back(curve[i].log_time - fastest_larger);
  }
  if (median_of(excesses) < far) return false;

  const auto gap = [](const Point& point) { return point.log_time - point.log_in_place.value_or(point.log_time); };
  const std::span inside(&curve[band.first], band.count());
  // A stall does not pick the same placement three times.
  if (band.count() >= 3 && std::ranges::all_of(inside, [&](const Point& point) { return gap(point) > far; }))
    return false;
  const std::span beside(curve.begin() + std::max<std::size_t>(band.first, 1) - 1,
                         curve.begin() + std::min(band.last + 2, curve.size()));
  return std::ranges::any_of(beside, [&](const Point& point) { return std::abs(gap(point)) > far; });
}

double fast_run_of(const Point& point) {
  return percentile(point.runs, 0.1);
}

}  // namespace tutti::regression
