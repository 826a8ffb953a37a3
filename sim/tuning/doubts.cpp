#include "sim/tuning/doubts.hpp"

#include <algorithm>

#include "models/tuning/envelope.hpp"
#include "sim/isolation.hpp"

namespace tutti::tuning {
namespace {

constexpr double much = 1.5;  // A factor of size.
constexpr int digits = 6;

/// Datasheets and the user's own values are taken as they are.
double error_of(const Setting& setting) {
  if (!setting.error.empty()) return parse_percentage(setting.error);
  return setting.origin == "assumed" ? 0.25 : setting.origin == "fitted" || setting.origin == "measured" ? 0.1 : 0;
}

/// Walks from a threshold over `points`, to where the choice that reigns there leads the other by `shift`.
template <class Points>
Bytes reach(Bytes threshold, const Points& points, const Curve& other, double shift) {
  Bytes last = threshold;
  double last_lead = 0;
  for (const Curve::Point& point : points) {
    const std::optional<Seconds> time = other.time_at(point.size);
    if (!time) break;
    const double lead = std::log(*time / point.time);
    if (lead >= shift) return size_at_zero(last, last_lead - shift, point.size, lead - shift);
    last = point.size;
    last_lead = lead;
  }
  return last;
}

std::vector<Curve::Point> points_in(const Range& range, const Curve& curve) {
  std::vector<Curve::Point> points = curve.points;
  std::erase_if(points, [&](const Curve::Point& point) { return point.size < range.from || point.size > range.to; });
  return points;
}

}  // namespace

Doubts::Doubts(const Fabric& fabric, Library library, bool direct) : library_(library), direct_(direct) {
  const Topology& topology = fabric.topology();
  const bool has_network = fabric.seats().back().domain > 0;
  for (const Parameter& parameter : parameters_of(topology.name, topology, {library}, share_a_device(fabric.seats()))) {
    const double error = error_of(*topology.settings.find(parameter.path));
    if (error == 0 || (parameter.is_of_network() && !has_network)) continue;
    const std::string change = parameter.path + "=" + parameter.text(parameter.cost * (1 + error), digits);
    variants_.push_back({parameter, parse_topology(topology.file, topology.settings, {&change, 1})});
    variants_.back().topology.node_types = topology.node_types;
  }
}

/// For each threshold, how much the variant changes the logarithm of the ratio of its two choices' times.
std::vector<double> Doubts::shifts(const Variant& variant, const Section& section, const Timings& timings,
                                   const Call& call) const {
  std::optional<Fabric> fabric;
  std::optional<Timings> rebuilt;
  if (variant.parameter.is_of_fabric()) {
    rebuilt.emplace(fabric.emplace(variant.topology, timings.fabric().seats()), library_, call, Constraints{}, direct_);
  }
  const auto growth_of = [&](const Recipe& recipe, Bytes size) {
    const Choice choice = Choice::of(recipe, library_);
    Job job = (rebuilt ? *rebuilt : timings).job(choice, size, Detail::rough);
    job.costs = &variant.topology.costs_of(library_);
    return estimate(job) / timings.estimate(choice, size);
  };
  std::vector<double> found;
  for (std::size_t i = 1; i < section.ranges.size(); ++i) {
    const Range& range = section.ranges[i];
    found.push_back(
        std::abs(std::log(growth_of(section.ranges[i - 1].choice, range.from) / growth_of(range.choice, range.from))));
  }
  return found;
}

void Doubts::add_to(Section& section, const Timings& timings, const Call& call) const {
  if (section.ranges.size() < 2 || variants_.empty()) return;
  std::vector<std::function<Numbers()>> work;
  for (const Variant& variant : variants_) work.emplace_back([&] { return shifts(variant, section, timings, call); });
  const std::vector<Numbers> results = run_isolated(work);

  for (std::size_t i = 1; i < section.ranges.size(); ++i) {
    const auto largest = std::ranges::max_element(results, {}, [&](const Numbers& of_one) { return of_one[i - 1]; });
    const double shift = (*largest)[i - 1];
    Range& range = section.ranges[i];
    const Curve& earlier = *section.curve_of(section.ranges[i - 1].choice);
    const Curve& later = *section.curve_of(range.choice);
    std::vector<Curve::Point> below = points_in(section.ranges[i - 1], earlier);
    std::ranges::reverse(below);
    const Doubt doubt{reach(range.from, below, later, shift),
                      reach(range.from, points_in(range, later), earlier, shift),
                      variants_[largest - results.begin()].parameter.path};
    const auto from = static_cast<double>(range.from);
    if (from > much * static_cast<double>(doubt.least) || much * from < static_cast<double>(doubt.most))
      range.doubt = doubt;
  }
}

}  // namespace tutti::tuning
