#include "validation/tuning/elsewhere.hpp"

#include <fmt/core.h>

#include <set>

#include "algorithms/registry.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tuning/nccl_terms.hpp"
#include "sim/tuning/search.hpp"
#include "validation/tuning/run_kinds.hpp"
#include "validation/tuning/shapes.hpp"

namespace tutti::tuning {
namespace {

bool has_algorithm(Library library, std::string_view name) {
  if (library == Library::tutti) return std::ranges::count(all_algorithms(), name, &Algorithm::name) > 0;
  return std::ranges::count(nccl_algorithms, name) > 0;
}

/// Why a run says nothing about the table. Empty if it may.
std::string flaw_of(const Measurement& point, const Table& table) {
  // A table that was read from NVIDIA's CSV may be RCCL's too.
  if (point.library && (point.library == Library::tutti) != (table.library == Library::tutti)) {
    throw InputError("{}: these results are of {}, and the table is for {}", point.location, name_of(*point.library),
                     name_of(table.library));
  }
  if (point.ranks == 0) throw InputError("{}: the results do not say how many ranks ran", point.location);
  if (point.algorithm.empty() == point.protocol.has_value() || (point.algorithm.empty() && point.channels))
    return "runs that force only a part of a choice; force both NCCL_ALGO and NCCL_PROTO";
  if (!point.algorithm.empty() && !has_algorithm(table.library, point.algorithm))
    return fmt::format("runs of '{}', which is not an algorithm of {}", point.algorithm, name_of(table.library));
  if (table.basis != Basis::unknown && point.call.type != table.type)
    return fmt::format("runs of {}, since the table's times are of {}", name_of(point.call.type), name_of(table.type));
  return "";
}

Evidence& evidence_for(std::vector<Evidence>& found, const Table& table, const Measurement& point,
                       std::set<std::string>& notes) {
  const Collective collective = point.call.collective;
  const auto known = std::ranges::find_if(found, [&](const Evidence& evidence) {
    return evidence.shape.ranks == point.ranks && evidence.shape.nodes == point.nodes &&
           evidence.section.collective == collective;
  });
  if (known != found.end()) return *known;
  const Shape shape = shape_of_run(table, point.ranks, point.nodes, notes);
  return found.emplace_back(Evidence{shape, 0, table.section_for(shape, collective)});
}

void add_run(Evidence& evidence, const Measurement& point) {
  evidence.gpus = point.shares_gpus ? 1 : point.ranks;
  std::map<Way, Runs>& ways = evidence.sizes[point.call.at_size(point.size, point.ranks).size(point.ranks)];
  // Tutti's default is a run of its choice too, but is no rival to itself.
  const bool has_forced_runs = ways.size() > ways.count(Way());
  if (point.protocol && (!point.is_default || has_forced_runs))
    ways[Recipe{point.algorithm, *point.protocol, point.channels.value_or(0), point.chunk}].times.push_back(point.time);
  if (!point.protocol || point.is_default) ways[Way()].times.push_back(point.time);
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

void note_unjudged_sizes(const Evidence& evidence, std::set<std::string>& notes) {
  std::map<std::string_view, int> counts;
  for (const auto& [size, ways] : evidence.sizes) {
    if (!evidence.is_decided_at(size)) {
      ++counts["outside the table's ranges"];
    } else if (!ways.contains(evidence.chosen_at(size))) {
      ++counts["without a run of the table's choice"];
    } else if (ways.size() == 1) {
      ++counts["without a run of another choice"];
    }
  }
  for (const auto& [cause, count] : counts) {
    notes.insert(fmt::format("not judged: {} of {} sizes of {} with {}, {}", count, evidence.sizes.size(),
                             name_of(evidence.section.collective), evidence.shape.text(), cause));
  }
}

/// Times of another system would pass for this one's, so only the choices stay.
void move_to_system_of(const Table& simulated, Table& table) {
  if (table.system != simulated.system) {
    for (TunedJob& job : table.jobs) {
      for (Section& section : job.sections) {
        section.curves.clear();
        for (Range& range : section.ranges) range = {range.from, range.to, range.choice};
      }
    }
  }
  table.system = simulated.system;
  table.graph = simulated.graph;
}

}  // namespace

std::vector<Evidence> evidence_in(std::vector<Measurement> results, Table& table, bool has_calls, const Scope& scope,
                                  std::vector<std::string>& notes) {
  std::vector<Evidence> found;
  std::set<std::string> remarks;
  std::erase_if(results, [&](const Measurement& point) {
    if (point.size < scope.first || point.size > scope.last.value_or(max_message_bytes)) return true;
    if (!scope.collectives.empty() && std::ranges::count(scope.collectives, point.call.collective) == 0) return true;
    std::string flaw = flaw_of(point, table);
    if (flaw.empty()) {
      const Evidence& evidence = evidence_for(found, table, point, remarks);
      if (!evidence.section.ranges.empty() || !evidence.section.curves.empty()) return false;
      flaw = fmt::format("{} with {}, which the table does not have", name_of(point.call.collective),
                         evidence.shape.text());
    }
    remarks.insert("left out: " + flaw);
    return true;
  });
  keep_one_kind(results, table, has_calls, remarks);
  std::ranges::stable_sort(results, {}, &Measurement::is_default);
  for (const Measurement& point : results) add_run(evidence_for(found, table, point, remarks), point);
  std::erase_if(found, [](const Evidence& evidence) { return evidence.sizes.empty(); });
  for (Evidence& evidence : found) {
    lend_runs(evidence, remarks);
    note_unjudged_sizes(evidence, remarks);
  }
  notes.insert(notes.end(), remarks.begin(), remarks.end());
  return found;
}

std::vector<Evidence> evidence_from_simulating(const Topology& topology, const std::vector<Placement>& jobs,
                                               Table& table, const Scope& scope, std::vector<std::string>& notes,
                                               const Progress& progress) {
  Search search{.library = table.library == Library::tutti ? Library::tutti : topology.default_library(),
                .call = {.type = table.type, .op = table.op, .root = table.root},
                .direct = table.direct,
                .chunks = scope.chunks,
                .judged = &table};
  if (table.library != Library::tutti && search.library == Library::tutti)
    static_cast<void>(topology.costs_of(table.library));
  search.first = std::max(search.first, scope.first);
  search.last = scope.last.value_or(search.last);
  std::vector<Evidence> found;
  std::optional<Table> last_found;
  for (const Placement& seats : jobs) {
    const Shape shape = shape_of(seats);
    search.collectives = scope.collectives_in(table, shape);
    if (search.collectives.empty()) {
      notes.push_back(fmt::format("left out {}, for which the table has no such ranges", shape.text()));
      continue;
    }
    const Found searched = tune(topology, {seats}, search, progress);
    notes.insert(notes.end(), searched.notes.begin(), searched.notes.end());
    for (const Section& simulated : searched.table.jobs.front().sections) {
      Evidence& evidence = found.emplace_back(Evidence{shape,
                                                       share_a_device(seats) ? 1 : shape.ranks,
                                                       table.section_for(shape, simulated.collective),
                                                       {},
                                                       true,
                                                       simulated.ranges});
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
    last_found = searched.table;
  }
  if (last_found) move_to_system_of(*last_found, table);
  return found;
}

}  // namespace tutti::tuning
