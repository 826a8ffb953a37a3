#include "validation/tuning/shapes.hpp"

#include <fmt/core.h>

#include "models/counted.hpp"
#include "models/error.hpp"
#include "models/tuning/nccl_terms.hpp"
#include "sim/tuning/search.hpp"

namespace tutti::tuning {
namespace {

/// On the fewest nodes that give it its domains. Without a number of ranks, it fills its nodes or domains.
Placement seats_for(const Shape& shape, const Topology& topology, bool shares_device) {
  if (shape.ranks == 1) throw InputError("one rank has nothing to tune");
  if (shares_device && shape.ranks > 0) return place(topology, {.ranks = shape.ranks});
  JobSize size;
  if (shape.ranks > 0) size.gpus = shape.ranks;
  if (shape.nodes > 0) size.nodes = shape.nodes;
  const auto nodes_of = [&](int domains) {
    return static_cast<int>(std::min<std::int64_t>(std::int64_t{domains} * topology.nodes_per_domain(), max_job_ranks));
  };
  if (!size.nodes && !size.gpus) size.nodes = nodes_of(shape.domains);
  if (!size.nodes && shape_of(place(topology, size)).domains < shape.domains)
    size.nodes = nodes_of(shape.domains - 1) + 1;
  Placement seats = place(topology, size);
  if (!shape.admits(shape_of(seats)))
    throw InputError("on {} that takes {} NVLink domains", topology.name, shape_of(seats).domains);
  return seats;
}

}  // namespace

Shape shape_of_run(const Table& table, int ranks, int nodes, std::set<std::string>& notes) {
  const Shape run{ranks, nodes, 0};
  if (nodes == 1 || (nodes > 0 && table.system.nodes_per_domain > 0))
    return {ranks, nodes, nccl_nodes(run, table.system)};

  std::set<int> counts;
  bool is_told = false;
  for (const TunedJob& job : table.jobs) {
    const Shape& shape = job.shape;
    if (!shape.admits(run) || shape.domains > (nodes > 0 ? nodes : ranks)) continue;
    is_told = is_told || (shape.ranks > 0 && shape.nodes > 0);
    if (shape.domains > 0) counts.insert(shape.domains);
    // A rule for any job in so many domains is no sign that these hosts share them.
    if (shape.domains > 0 && shape.ranks == 0 && shape.nodes == 0) counts.insert(nodes);
  }
  if (counts.size() > 1) {
    throw InputError("the rule for {} depends on their NVLink domains, which a run does not tell; {}", run.text(),
                     nodes > 0 ? "give --nodes-per-domain, which is 1 unless NVLink joins hosts"
                               : "use results that give their nodes");
  }
  if (is_told && counts.empty()) return run;
  const int domains = counts.empty() ? nodes : *counts.begin();
  if (nodes > 0 && !is_told) {
    notes.insert(fmt::format("{} are taken to be in {}; --nodes-per-domain changes that", run.text(),
                             counted(domains, "NVLink domain")));
  }
  return {ranks, nodes, domains};
}

std::vector<Placement> jobs_named_by(const Table& table, const Topology& topology, std::vector<std::string>& notes) {
  std::vector<Placement> jobs;
  std::set<std::string> remarks;
  bool has_any_shape = false;
  for (const TunedJob& job : table.jobs) {
    if (job.shape == Shape{}) {
      has_any_shape = true;
      continue;
    }
    try {
      Placement seats = seats_for(job.shape, topology, table.system.shares_device);
      if (job.shape.ranks == 0) {
        remarks.insert(fmt::format("rules for {} are judged with {}; --gpus names other jobs", job.shape.text(),
                                   shape_of(seats).text()));
      }
      if (std::ranges::count(jobs, shape_of(seats), shape_of) == 0) jobs.push_back(std::move(seats));
    } catch (const InputError& cause) {
      remarks.insert(fmt::format("left out {}: {}", job.shape.text(), cause.what()));
    }
  }
  if (jobs.empty() && !has_any_shape) throw InputError("nothing was checked: {}", *remarks.begin());
  if (has_any_shape && !jobs.empty())
    remarks.insert("rules for any ranks are judged only in the jobs that other rules name; --gpus names other jobs");
  notes.insert(notes.end(), remarks.begin(), remarks.end());
  return jobs;
}

}  // namespace tutti::tuning
