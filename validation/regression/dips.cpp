#include "validation/regression/dips.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::regression {
namespace {

/// More than for a shift: both times are noisy, and both are the most extreme of many.
constexpr double dip_deviations = 6;

/// Latency and bandwidth make time a straight line over size, so a point's distance from the line through its
/// neighbours measures noise.
Scatter scatter_of(const Curve& curve) {
  Scatter scatter(curve, 3);
  for (std::size_t i = 1; i + 1 < curve.size(); ++i) {
    const Point& left = curve[i - 1];
    const Point& right = curve[i + 1];
    const double along = static_cast<double>(curve[i].size - left.size) / static_cast<double>(right.size - left.size);
    const auto add = [&](double first, double middle, double last) {
      const double line = std::lerp(std::exp(first), std::exp(last), along);
      const double share = along * std::exp(last) / line;
      scatter.add(i - 1, (middle - std::log(line)) / std::hypot(1.0, share, 1 - share));
    };
    add(left.log_time, curve[i].log_time, right.log_time);
    if (left.log_in_place && curve[i].log_in_place && right.log_in_place) {
      add(*left.log_in_place, *curve[i].log_in_place, *right.log_in_place);
    }
  }
  return scatter;
}

/// One lucky time, far below the in-place one, would make a dip of all the others.
double witnessed_time(const Point& point) {
  const double in_place = point.log_in_place.value_or(point.log_time);
  return in_place - point.log_time > std::log(1.5) ? in_place : point.log_time;
}

/// A short call that was slow just once met a stall of the host.
bool is_spike(const Curve& curve, const Dip& dip, bool is_short) {
  const Point& point = curve[dip.deepest];
  const double halfway = point.log_time - dip.excess.amount / 2;
  if (point.runs.size() > 1) return fast_run_of(point) < halfway;
  if (shows_stall(curve, dip.band)) return true;
  if (!is_short) return false;
  return point.log_in_place ? *point.log_in_place < halfway : dip.band.count() == 1;
}

}  // namespace

std::vector<Excess> excesses_of(const Curve& curve) {
  std::vector<Excess> excesses(curve.size());
  const auto log_size = [&](std::size_t i) { return std::log(static_cast<double>(curve[i].size)); };
  const auto per_byte = [&](std::size_t i) { return witnessed_time(curve[i]) - log_size(i); };
  for (std::size_t i = 0, best = 0; i < curve.size(); ++i) {
    if (per_byte(i) <= per_byte(best)) best = i;
    excesses[i] = {std::max(0.0, curve[i].log_time - log_size(i) - per_byte(best)), best};
  }
  for (std::size_t i = curve.size(), best = i - 1; i-- > 0;) {
    if (witnessed_time(curve[i]) <= witnessed_time(curve[best])) best = i;
    const double amount = curve[i].log_time - witnessed_time(curve[best]);
    if (amount > excesses[i].amount) excesses[i] = {amount, best};
  }
  return excesses;
}

std::vector<Dip> find_dips(const Curve& curve, Strictness strictness) {
  const double floor = strictness.floor();
  const std::vector<Excess> excesses = excesses_of(curve);
  const Scatter scatter = scatter_of(curve);
  std::vector<Dip> dips;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    if (excesses[i].amount <= floor) continue;
    Dip dip{{i, i}, i, excesses[i]};
    for (; i < curve.size() && excesses[i].amount > floor; ++i) {
      dip.band.last = i;
      if (excesses[i].amount > excesses[dip.deepest].amount) dip.deepest = i;
    }
    dip.excess = excesses[dip.deepest];
    // The band may have grown over neighbours that are only noisy.
    const auto is_shallow = [&](std::size_t at) { return excesses[at].amount < dip.excess.amount / 3; };
    while (is_shallow(dip.band.first)) ++dip.band.first;
    while (is_shallow(dip.band.last)) --dip.band.last;
    dip.allowance = std::max(floor, strictness.raised(dip_deviations) * scatter.around(dip.band));
    if (dip.excess.amount > dip.allowance && !is_spike(curve, dip, scatter.is_latency_bound(dip.deepest)))
      dips.push_back(dip);
  }
  return dips;
}

}  // namespace tutti::regression
