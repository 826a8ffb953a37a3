#include "validation/tuning/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::tuning {
namespace {

constexpr double least_noise = 0.01;
constexpr double noise_without_repeats = 0.025;
constexpr std::size_t enough_repeats = 5;

}  // namespace

Seconds Runs::median() const {
  return median_of(times);
}

Way Evidence::chosen_at(Bytes size) const {
  const Range* range = section.range_of(size);
  return range == nullptr ? Way() : range->choice;
}

bool Evidence::is_decided_at(Bytes size) const {
  return section.range_of(size) != nullptr ||
         std::ranges::any_of(section.curves, [&](const Curve& curve) { return curve.time_at(size).has_value(); });
}

const Runs* Evidence::find(Bytes size, const Way& way) const {
  const auto ways = sizes.find(size);
  if (ways == sizes.end()) return nullptr;
  const auto runs = ways->second.find(way);
  return runs == ways->second.end() ? nullptr : &runs->second;
}

// Half of the differences between two runs are less than 0.954 deviations. A few wild runs do not move that.
double Evidence::noise() const {
  if (is_exact) return 0;
  std::vector<double> differences;
  for (const auto& [size, ways] : sizes) {
    for (const auto& [way, runs] : ways) {
      for (std::size_t i = 1; i < runs.times.size(); ++i)
        differences.push_back(std::abs(std::log(runs.times[i] / runs.times[i - 1])));
    }
  }
  if (differences.size() < enough_repeats) return noise_without_repeats;
  return std::max(least_noise, median_of(differences) / 0.954);
}

std::vector<Threshold> thresholds_of(const Section& section) {
  struct Span {
    Bytes from;
    Way way;
  };
  std::vector<Span> spans;
  const auto add = [&](Bytes from, const Way& way) {
    if (spans.empty() || spans.back().way != way) spans.push_back({from, way});
  };
  Bytes next = 0;
  for (const Range& range : section.ranges) {
    if (range.from > next) add(next, {});
    add(range.from, range.choice);
    next = range.to + 1;
  }
  add(next, {});
  std::vector<Threshold> thresholds;
  for (std::size_t i = 1; i < spans.size(); ++i) {
    const Bytes last = i + 1 < spans.size() ? spans[i + 1].from - 1 : max_message_bytes;
    thresholds.push_back({spans[i].from, spans[i - 1].way, spans[i].way, spans[i - 1].from, last});
  }
  return thresholds;
}

std::string text_of(const Way& way) {
  return way ? way->text() : "default";
}

}  // namespace tutti::tuning
