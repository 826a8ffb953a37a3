#include "models/tuning/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/counted.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"

namespace tutti::tuning {
namespace {

template <class Item, class Key, class Field>
const Item* find_by(const std::vector<Item>& items, const Key& key, Field field) {
  const auto found = std::ranges::find(items, key, field);
  return found == items.end() ? nullptr : &*found;
}

template <class Test>
bool any_section(const Table& table, Test test) {
  return std::ranges::any_of(table.jobs, [&](const TunedJob& job) { return std::ranges::any_of(job.sections, test); });
}

}  // namespace

std::string Recipe::text() const {
  std::string words = fmt::format("{} {}", algorithm, name_of(protocol));
  if (channels > 0) words += fmt::format(" {}", channels);
  return chunk > 0 ? words + " chunk " + format_size(chunk) : words;
}

std::optional<Seconds> Curve::time_at(Bytes size) const {
  const auto above = std::ranges::lower_bound(points, size, {}, &Point::size);
  if (above == points.end()) return std::nullopt;
  if (above->size == size) return above->time;
  if (above == points.begin()) return std::nullopt;
  const Point& below = *std::prev(above);
  const double share = static_cast<double>(size - below.size) / static_cast<double>(above->size - below.size);
  return below.time + share * (above->time - below.time);
}

const Range* Section::range_of(Bytes size) const {
  const auto found = std::ranges::lower_bound(ranges, size, {}, &Range::to);
  return found != ranges.end() && found->from <= size ? &*found : nullptr;
}

const Curve* Section::curve_of(const std::optional<Recipe>& recipe) const {
  return find_by(curves, recipe, &Curve::recipe);
}

std::optional<Seconds> Section::time_of(const std::optional<Recipe>& recipe, Bytes size) const {
  const Curve* curve = curve_of(recipe);
  return curve == nullptr ? std::nullopt : curve->time_at(size);
}

std::string Shape::text() const {
  std::string words = ranks > 0 ? counted(ranks, "rank") : "any ranks";
  if (nodes > 0) words += " on " + counted(nodes, "node");
  return domains > 0 && domains != nodes ? words + " in " + counted(domains, "NVLink domain") : words;
}

bool Shape::admits(const Shape& other) const {
  const auto agree = [](int a, int b) { return a == 0 || b == 0 || a == b; };
  return agree(ranks, other.ranks) && agree(nodes, other.nodes) && agree(domains, other.domains);
}

const Section* TunedJob::section_of(Collective collective) const {
  return find_by(sections, collective, &Section::collective);
}

const Range* Table::range_of(const Shape& shape, Collective collective, Bytes size) const {
  for (const TunedJob& job : jobs) {
    const Section* section = job.shape.admits(shape) ? job.section_of(collective) : nullptr;
    if (const Range* range = section == nullptr ? nullptr : section->range_of(size)) return range;
  }
  return nullptr;
}

Section Table::section_for(const Shape& shape, Collective collective) const {
  Section joined{collective, {}};
  std::set<Bytes> starts;
  for (const TunedJob& job : jobs) {
    const Section* section = job.shape.admits(shape) ? job.section_of(collective) : nullptr;
    if (section == nullptr) continue;
    if (starts.empty() && joined.curves.empty()) joined.curves = section->curves;
    for (const Range& range : section->ranges) starts.insert({range.from, range.to + 1});
  }
  const Range* last = nullptr;
  for (const Bytes start : starts) {
    const Range* range = range_of(shape, collective, start);
    if (range == last) continue;
    if (last != nullptr) joined.ranges.back().to = start - 1;
    if (range != nullptr) joined.ranges.emplace_back(*range).from = start;
    last = range;
  }
  return joined;
}

bool Table::has_ranges() const {
  return any_section(*this, [](const Section& section) { return !section.ranges.empty(); });
}

bool Table::has_chunks() const {
  return any_section(*this, [](const Section& section) {
    return std::ranges::any_of(section.ranges, [](const Range& range) { return range.choice.chunk > 0; }) ||
           std::ranges::any_of(section.curves,
                               [](const Curve& curve) { return curve.recipe && curve.recipe->chunk > 0; });
  });
}

std::uint64_t Table::digest() const {
  std::uint64_t hash = hash_of(library, hash_of_text(system.device), system.gpus_per_node, system.nodes_per_domain,
                               system.shares_device);
  for (const TunedJob& job : jobs) {
    hash = hash_of(hash, job.shape.ranks, job.shape.nodes, job.shape.domains);
    for (const Section& section : job.sections) {
      for (const Range& range : section.ranges) {
        hash = hash_of(hash, section.collective, range.from, range.to, hash_of_text(range.choice.text()));
      }
    }
  }
  return hash;
}

}  // namespace tutti::tuning
