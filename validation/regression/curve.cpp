#include "validation/regression/curve.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "models/names.hpp"
#include "validation/accuracy.hpp"

namespace tutti::regression {
namespace {

struct Entry : Reference {
  bool is_new = false;
};
using Entries = std::vector<Entry>;

template <class KeyOf>
auto grouped(const Entries& entries, KeyOf key_of) {
  return grouped_by(entries, [&](const Entry& entry) { return key_of(entry.measurement); }) | std::views::values;
}

auto call_of(const Measurement& row) {
  return std::tuple(row.exchange, row.call.collective, row.call.type, row.call.op, row.call.root, row.graph, row.ranks,
                    row.shares_gpus);
}

/// Old logs name no library, and some no nodes. That is no reason to keep them from the only series they can match.
template <class Field>
void fill_in(Entries& entries, Field Measurement::*field) {
  std::set<Field> known;
  for (const Entry& entry : entries) known.insert(entry.measurement.*field);
  known.erase(Field{});
  if (known.size() != 1) return;
  for (Entry& entry : entries) entry.measurement.*field = *known.begin();
}

template <class Field>
bool tells_apart(const Entries& entries, Field Measurement::*field) {
  std::map<std::pair<bool, Bytes>, Field> seen;
  return std::ranges::any_of(entries, [&](const Entry& entry) {
    const Measurement& row = entry.measurement;
    return seen.try_emplace({entry.is_new, row.size}, row.*field).first->second != row.*field;
  });
}

/// A series, whose setup keeps only the optional fields that set it apart.
struct Group {
  Measurement setup;
  Entries entries;
};

template <class Field>
void split(std::vector<Group>& groups, Field Measurement::*field) {
  std::vector<Group> parts;
  for (Group& group : groups) {
    if (!tells_apart(group.entries, field)) {
      parts.push_back(std::move(group));
      continue;
    }
    for (Entries& part : grouped(group.entries, [&](const Measurement& row) { return row.*field; })) {
      group.setup.*field = part.front().measurement.*field;
      parts.push_back({group.setup, std::move(part)});
    }
  }
  groups = std::move(parts);
}

KnownChoice choice_of(const Measurement& row) {
  KnownChoice choice{.is_forced = !row.algorithm.empty() || row.protocol || row.channels};
  std::istringstream(row.reported_choice) >> choice.algorithm >> choice.protocol >> choice.channels;
  if (choice.algorithm.empty()) choice.algorithm = row.algorithm;
  if (choice.protocol.empty() && row.protocol) choice.protocol = name_of(*row.protocol);
  if (choice.channels.empty() && row.channels) choice.channels = std::to_string(*row.channels);
  return choice;
}

Point point_of(const Entries& runs) {
  const Entry& first = runs.front();
  Point point{.size = first.measurement.size, .choice = choice_of(first.measurement), .model_error = first.model_error};
  std::vector<double> in_place;
  for (const Entry& run : runs) {
    point.runs.push_back(std::log(run.measurement.time.count()));
    if (run.measurement.in_place_time) in_place.push_back(std::log(run.measurement.in_place_time->count()));
  }
  point.log_time = median_of(point.runs);
  if (!in_place.empty()) point.log_in_place = median_of(in_place);
  if (point.model_error > 0) point.runs.resize(1);  // A prediction that is repeated says nothing about noise.
  return point;
}

Curve curve_of(Entries entries, bool is_new) {
  std::erase_if(entries, [&](const Entry& entry) { return entry.is_new != is_new; });
  Curve curve;
  for (const Entries& runs : grouped(entries, [](const Measurement& row) { return row.size; })) {
    curve.push_back(point_of(runs));
  }
  return curve;
}

void add_series(Entries entries, std::vector<CurvePair>& pairs) {
  const Measurement& any = entries.front().measurement;
  Measurement setup{.nodes = any.nodes, .ranks = any.ranks, .shares_gpus = any.shares_gpus, .call = any.call};
  setup.graph = any.graph;
  setup.library = any.library;
  setup.exchange = any.exchange;
  std::vector<Group> groups;
  groups.push_back({setup, std::move(entries)});
  split(groups, &Measurement::topology);
  split(groups, &Measurement::algorithm);
  split(groups, &Measurement::protocol);
  split(groups, &Measurement::channels);
  split(groups, &Measurement::chunk);
  split(groups, &Measurement::direct);
  for (Group& group : groups) {
    group.setup.topology = group.entries.back().measurement.topology;
    pairs.push_back({group.setup, curve_of(group.entries, false), curve_of(group.entries, true)});
  }
}

/// Whether its bytes, at the slope of the curve around it, explain less than half of a point's time.
bool is_latency_bound(const Curve& curve, std::size_t index) {
  constexpr Bytes reach = 4;  // Wide enough that neither noise nor one protocol's step decides.
  const Bytes size = curve[index].size;
  auto low = std::ranges::upper_bound(curve, size / reach, {}, &Point::size);
  auto high = std::ranges::lower_bound(curve, size * reach, {}, &Point::size);
  if (low != curve.begin()) --low;
  if (high == curve.end()) --high;
  if (high->size < reach * low->size) return size < Bytes{1} << 20;
  const Seconds per_byte = (high->time() - low->time()) / static_cast<double>(high->size - low->size);
  return per_byte * static_cast<double>(size) < curve[index].time() / 2;
}

}  // namespace

std::string KnownChoice::text() const {
  std::string words;
  for (const std::string& part : {algorithm, protocol, channels}) {
    if (!part.empty()) words += (words.empty() ? "" : " ") + part;
  }
  return words;
}

bool KnownChoice::differs_from(const KnownChoice& other) const {
  const auto differs = [&](const std::string& ours, const std::string& theirs) {
    if (ours == theirs) return false;
    if (ours.empty()) return other.is_forced && (is_forced || algorithm.empty());
    if (theirs.empty()) return is_forced && (other.is_forced || other.algorithm.empty());
    return true;
  };
  return differs(algorithm, other.algorithm) || differs(protocol, other.protocol) || differs(channels, other.channels);
}

Seconds Point::time() const {
  return Seconds(std::exp(log_time));
}

std::size_t latency_bound_points(const Curve& curve) {
  // A count has one knee, even where noise misjudges a point.
  std::size_t count = 0;
  for (std::size_t i = 0; i < curve.size(); ++i) count += is_latency_bound(curve, i) ? 1 : 0;
  return count;
}

std::vector<CurvePair> pair_curves(std::span<const Reference> before, std::span<const Measurement> after) {
  Entries all;
  for (const Reference& reference : before) all.push_back({reference, false});
  for (const Measurement& row : after) all.push_back({{row}, true});
  std::vector<CurvePair> pairs;
  for (Entries& alike : grouped(all, call_of)) {
    fill_in(alike, &Measurement::nodes);
    fill_in(alike, &Measurement::library);
    const auto job_of = [](const Measurement& row) { return std::pair(row.nodes, row.library); };
    for (Entries& entries : grouped(alike, job_of)) add_series(std::move(entries), pairs);
  }
  return pairs;
}

}  // namespace tutti::regression
