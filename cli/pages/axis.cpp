#include "cli/pages/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::cli {
namespace {

constexpr double rounding = 1e-9;

/// `suffixes` are for `value`, `value / step`, and so on.
std::string scaled(double value, double step, const std::vector<const char*>& suffixes) {
  std::size_t index = 0;
  for (; std::abs(value) >= step - 0.5 && index + 1 < suffixes.size(); ++index) value /= step;
  if (std::abs(value) >= 100) return fmt::format("{:.0f}{}", value, suffixes[index]);
  return fmt::format("{:.3g}{}", value, suffixes[index]);
}

std::vector<double> multiples(double step, double least, double most) {
  std::vector<double> values;
  const auto last = std::llround(std::floor(most / step + rounding));
  for (auto index = std::llround(std::ceil(least / step - rounding)); index <= last; ++index) {
    values.push_back(static_cast<double>(index) * step);
  }
  return values;
}

/// 1, 2 and 5 times the powers of ten.
std::vector<double> round_numbers(double least, double most) {
  std::vector<double> values;
  for (const double exponent : multiples(1, std::log10(least) - 1, std::log10(most))) {
    for (const double digit : {1, 2, 5}) {
      const double value = digit * std::pow(10, exponent);
      if (value >= least * (1 - rounding) && value <= most * (1 + rounding)) values.push_back(value);
    }
  }
  return values;
}

std::vector<double> linear_ticks(const Axis& axis, int at_most) {
  const double fine = (axis.most - axis.least) / at_most;
  double step = axis.unit == Unit::bytes ? std::exp2(std::ceil(std::log2(fine))) : round_numbers(fine, 3 * fine).at(0);
  while (std::ssize(multiples(step, axis.least, axis.most)) > at_most) {
    step = axis.unit == Unit::bytes ? 2 * step : round_numbers(1.5 * step, 3 * step).at(0);
  }
  return multiples(step, axis.least, axis.most);
}

std::vector<double> log_ticks(const Axis& axis, int at_most) {
  const bool binary = axis.unit == Unit::bytes;
  if (!binary) {
    std::vector<double> fine = round_numbers(axis.least, axis.most);
    if (std::ssize(fine) <= at_most) return fine;
  }
  const double base = binary ? 2 : 10;
  const double least = std::log(axis.least) / std::log(base);
  const double most = std::log(axis.most) / std::log(base);
  double stride = std::ceil((most - least) / (at_most - 0.5));
  if (binary && stride > 5) stride = 10 * std::ceil(stride / 10);  // Wide ranges read best as KiB, MiB, GiB.
  std::vector<double> ticks = multiples(stride, least, most);
  for (double& tick : ticks) tick = std::pow(base, tick);
  return ticks;
}

}  // namespace

std::string format_quantity(double value, Unit unit) {
  if (unit == Unit::bytes) return scaled(value, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
  if (unit == Unit::fraction) return scaled(100 * value, 1, {"%"});
  if (unit == Unit::none || value == 0) return scaled(value, 1000, {"", "k", "M", "G"});
  return scaled(value * 1e9, 1000, {" ns", " \u00b5s", " ms", " s"});
}

Axis Axis::around(Unit unit, Scale scale, std::span<const double> values) {
  constexpr double spare = 0.04;
  std::vector<double> shown;
  for (const double value : values) {
    const double place = scale == Scale::log ? std::log2(value) : value;
    if (std::isfinite(place)) shown.push_back(place);
  }
  if (scale == Scale::linear || shown.empty()) shown.push_back(0);
  const auto [least, most] = std::ranges::minmax(shown);
  if (scale == Scale::linear) {
    return {unit, scale, least * (1 + spare), least == most ? 1 : most * (1 + spare)};
  }
  constexpr double fewest_doublings = 2.5;  // Any such range holds two ticks.
  const double margin = std::max(spare * (most - least), (fewest_doublings - (most - least)) / 2);
  return {unit, scale, std::exp2(least - margin), std::exp2(most + margin)};
}

double Axis::position(double value) const {
  value = std::clamp(value, least, most);
  return scale == Scale::log ? std::log(value / least) / std::log(most / least) : (value - least) / (most - least);
}

std::vector<double> Axis::ticks(int at_most) const {
  at_most = std::max(at_most, 2);
  return scale == Scale::log ? log_ticks(*this, at_most) : linear_ticks(*this, at_most);
}

}  // namespace tutti::cli
