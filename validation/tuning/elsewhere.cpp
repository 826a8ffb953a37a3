#include "validation/tuning/elsewhere.hpp"

#include <fmt/core.h>

#include <set>

#include "models/error.hpp"
#include "models/names.hpp"
#include "sim/tuning/search.hpp"

namespace tutti::tuning {
namespace {

Evidence& evidence_for(std::vector<Evidence>& found, const Table& table, const Measurement& point) {
  const Shape shape{point.ranks, point.nodes, point.nodes == 1 ? 1 : 0};
  const Collective collective = point.call.collective;
  const auto known = std::ranges::find_if(found, [&](const Evidence& evidence) {
    return evidence.shape == shape && evidence.section.collective == collective;
  });
  if (known != found.end()) return *known;
  return found.emplace_back(Evidence{shape, point.shares_gpus ? 1 : point.ranks, table.section_for(shape, collective)});
}

/// Where the table's way at a size, or a neighbour's, has no runs, it takes those of the nearest of its kin.
void lend_runs(Evidence& evidence, std::set<std::string>& notes) {
  for (auto& [size, ways] : evidence.sizes) {
    for (const Way& wanted : ways_at(evidence, size, 0)) {
      if (!wanted || ways.contains(wanted)) continue;
      for (const int channels : {wanted->channels, 0}) {
        auto kin = ways.extract(Recipe{wanted->algorithm, wanted->protocol, channels});
        if (kin.empty()) continue;
        notes.insert(fmt::format("runs of {} stand for {}", text_of(kin.key()), text_of(wanted)));
        ways[wanted] = kin.mapped();
        ways.insert(std::move(kin));
        break;
      }
    }
  }
}

}  // namespace

std::vector<Evidence> evidence_in(std::span<const Measurement> results, const Table& table, const Scope& scope,
                                  std::vector<std::string>& notes) {
  std::vector<Evidence> found;
  std::set<std::string> remarks;
  for (const Measurement& point : results) {
    if (point.size < scope.first || point.size > scope.last.value_or(max_message_bytes)) continue;
    if (!scope.collectives.empty() && std::ranges::count(scope.collectives, point.call.collective) == 0) continue;
    // A table that was read from NVIDIA's CSV may be RCCL's too.
    if (point.library && (point.library == Library::tutti) != (table.library == Library::tutti)) {
      throw InputError("{}: these results are of {}, and the table is for {}", point.location, name_of(*point.library),
                       name_of(table.library));
    }
    if (point.ranks == 0) throw InputError("{}: the results do not say how many ranks ran", point.location);
    if (point.algorithm.empty() == point.protocol.has_value() || (point.algorithm.empty() && point.channels)) {
      remarks.insert("left out: runs that force only a part of a choice; force both NCCL_ALGO and NCCL_PROTO");
      continue;
    }
    if (table.basis != Basis::unknown && point.call.type != table.type) {
      remarks.insert(fmt::format("left out: runs of {}, since the table's times are of {}", name_of(point.call.type),
                                 name_of(table.type)));
      continue;
    }
    const Way way =
        point.protocol ? Way({point.algorithm, *point.protocol, point.channels.value_or(0), point.chunk}) : Way();
    const Bytes size = point.call.at_size(point.size, point.ranks).size(point.ranks);
    evidence_for(found, table, point).sizes[size][way].times.push_back(point.time);
  }
  std::erase_if(found, [&](const Evidence& evidence) {
    const bool is_unknown = evidence.section.ranges.empty() && evidence.section.curves.empty();
    if (is_unknown) {
      remarks.insert(fmt::format("left out: {} with {}, which the table does not have",
                                 name_of(evidence.section.collective), evidence.shape.text()));
    }
    return is_unknown;
  });
  for (Evidence& evidence : found) lend_runs(evidence, remarks);
  notes.insert(notes.end(), remarks.begin(), remarks.end());
  return found;
}

std::vector<Evidence> evidence_from_simulating(const Topology& topology, const std::vector<Placement>& jobs,
                                               const Table& table, const Scope& scope, std::vector<std::string>& notes,
                                               const Progress& progress) {
  Search search{.library = table.library == Library::tutti ? Library::tutti : topology.default_library(),
                .call = {.type = table.type, .op = table.op},
                .direct = table.direct,
                .chunks = scope.chunks,
                .judged = &table};
  if (table.library != Library::tutti && search.library == Library::tutti)
    static_cast<void>(topology.costs_of(table.library));
  search.first = std::max(search.first, scope.first);
  search.last = scope.last.value_or(search.last);
  std::vector<Evidence> found;
  for (const Placement& seats : jobs) {
    const Shape shape = shape_of(seats);
    search.collectives = scope.collectives_in(table, shape);
    if (search.collectives.empty()) throw InputError("the table has no ranges for {}", shape.text());
    const Found searched = tune(topology, {seats}, search, progress);
    notes.insert(notes.end(), searched.notes.begin(), searched.notes.end());
    for (const Section& simulated : searched.table.jobs.front().sections) {
      Evidence& evidence = found.emplace_back(Evidence{
          shape, share_a_device(seats) ? 1 : shape.ranks, table.section_for(shape, simulated.collective), {}, true});
      for (const Curve& curve : simulated.curves) {
        for (const Curve::Point& point : curve.points) evidence.sizes[point.size][curve.recipe].times = {point.time};
      }
      std::set<std::string> remarks;
      for (const Range& range : evidence.section.ranges) {
        if (simulated.curve_of(range.choice) == nullptr && range.from <= search.last && range.to >= search.first)
          remarks.insert(fmt::format("{} is not judged: it cannot run {} with {}, or is not modelled",
                                     range.choice.text(), name_of(simulated.collective), shape.text()));
      }
      notes.insert(notes.end(), remarks.begin(), remarks.end());
    }
  }
  return found;
}

}  // namespace tutti::tuning
