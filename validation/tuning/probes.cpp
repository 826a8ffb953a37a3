#include "validation/tuning/probes.hpp"

#include <set>
#include <utility>

#include "algorithms/registry.hpp"
#include "models/names.hpp"

namespace tutti::tuning {
namespace {

constexpr Bytes flat_below = 1024;   // Smaller calls all take about as long.
constexpr Bytes nearby = 5;          // A factor of size.
constexpr double hopeless = 1.5;     // A factor of time.
constexpr double same_run = 1.0001;  // Likewise.

bool is_near(Bytes size, const Threshold& threshold) {
  return size * nearby >= threshold.size && size <= threshold.size * nearby && size >= threshold.first &&
         size <= threshold.last;
}

}  // namespace

std::vector<Collective> Scope::collectives_in(const Table& table, const Shape& shape) const {
  std::vector<Collective> found = collectives.empty() ? every<Collective>() : collectives;
  std::erase_if(found, [&](Collective collective) {
    const Section section = table.section_for(shape, collective);
    return section.ranges.empty() && section.curves.empty();
  });
  return found;
}

std::vector<Bytes> probe_sizes(const Evidence& evidence, const Call& call, Bytes first, Bytes last, bool wide) {
  std::set<Bytes> sizes;
  const int ranks = evidence.shape.ranks;
  const auto add = [&](Bytes wanted) {
    const Bytes size = call.at_size(wanted, ranks).size(ranks);
    if (size > 0 && size >= first && size <= last && evidence.is_decided_at(size)) sizes.insert(size);
  };
  // Halfway between powers of two, since those are what most calibrations have seen.
  for (Bytes size = 24; size <= last; size *= size < flat_below / 4 ? 4 : 2) add(size);
  for (Bytes size = flat_below; wide && size <= last; size *= 2) add(size);
  const Bytes step = Call{call.collective, call.type, call.op, call.root, 1}.size(ranks);
  for (const Threshold& threshold : thresholds_of(evidence.section)) {
    add(threshold.size - 1);
    add(threshold.size + step - 1);
  }
  return {sizes.begin(), sizes.end()};
}

std::vector<Way> ways_at(const Evidence& evidence, Bytes size, int rivals) {
  std::vector<Way> ways = {evidence.chosen_at(size)};
  const auto add = [&](const Way& way) {
    if (std::ranges::count(ways, way) == 0) ways.push_back(way);
  };
  add({});
  for (const Threshold& threshold : thresholds_of(evidence.section)) {
    if (is_near(size, threshold)) add(size < threshold.size ? threshold.later : threshold.earlier);
  }

  std::vector<std::pair<Seconds, Way>> ranked;
  for (const Curve& curve : evidence.section.curves) {
    if (const std::optional<Seconds> time = curve.time_at(size); time && curve.recipe)
      ranked.emplace_back(*time, curve.recipe);
  }
  std::ranges::sort(ranked);
  Seconds last{};
  int taken = 0;
  for (const auto& [time, way] : ranked) {
    if (taken == rivals || (taken > 0 && time > hopeless * ranked.front().first)) break;
    if (time < same_run * std::exchange(last, time) || way == ways.front()) continue;
    add(way);
    ++taken;
  }
  return ways;
}

std::vector<Recipe> every_recipe(Library library, Collective collective, const std::vector<int>& channel_counts) {
  const Layout with_everything{.domain_starts = {0, 4, 8}, .nvswitch_reduces = true};
  const Layout in_one_domain{.domain_starts = {0, 8}, .nvswitch_reduces = true};
  std::vector<Recipe> recipes;
  for (const Algorithm& algorithm : library == Library::tutti ? all_algorithms() : vendor_algorithms()) {
    const auto applies = [&](const Layout& layout) { return objection_to(algorithm, collective, layout).empty(); };
    if (!applies(with_everything) && !applies(in_one_domain)) continue;
    for (const Protocol protocol : every<Protocol>()) {
      if (algorithm.needs != Needs::nothing && protocol != Protocol::simple) continue;
      for (const int channels : channel_counts) recipes.push_back({std::string(algorithm.name), protocol, channels});
    }
  }
  return recipes;
}

}  // namespace tutti::tuning
