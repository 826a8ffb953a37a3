#include "cli/measurement_options.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string/predicate.hpp>

#include <set>

#include "cli/inputs.hpp"
#include "cli/report.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/printable.hpp"
#include "models/topology_file.hpp"
#include "validation/regression/sources.hpp"
#include "validation/results/read.hpp"
#include "validation/trials.hpp"

namespace tutti::cli {
namespace {

constexpr std::size_t most_measurements = 100'000;

void keep_those_of(const std::string& name, const Topology& topology, std::vector<Measurement>& points) {
  std::set<std::string> named;
  for (const Measurement& point : points) named.insert(point.topology);
  named.erase("");
  if (named.size() > 1) {
    std::erase_if(points, [&](const Measurement& point) {
      return !point.topology.empty() && point.topology != name && point.topology != topology.name;
    });
    if (points.empty()) throw InputError("no result is of {}; they are of {}", name, fmt::join(named, ", "));
  }
  for (Measurement& point : points) point.topology = name;
}

void fill_in_size(const JobSize& size, Measurement& point) {
  if (point.nodes == 0) point.nodes = size.nodes.value_or(0);
  if (point.ranks == 0 && (size.nodes || size.gpus_per_node || size.gpus) && !point.topology.empty()) {
    const Placement seats = place(load_topology(point.topology), size);
    point.ranks = static_cast<int>(seats.size());
    point.nodes = seats.back().node + 1;
  }
  if (point.nodes == 0 && size.gpus_per_node) point.nodes = (point.ranks - 1) / *size.gpus_per_node + 1;
}

void note_other_gpus(std::span<const Measurement> points, const std::vector<std::string>& overrides) {
  std::set<std::pair<std::string, std::string>> gpus;
  for (const Measurement& point : points) {
    if (!point.gpu.empty() && !point.topology.empty()) gpus.emplace(point.topology, point.gpu);
  }
  for (const auto& [name, gpu] : gpus) {
    const std::string model = load_topology(name, overrides).device.model;
    if (!boost::icontains(gpu, model))
      print_notes({fmt::format("these results are from {}, but the GPU of {} is {}", gpu, name, model)});
  }
}

}  // namespace

std::vector<std::string> MeasurementOptions::paths() const {
  std::vector<std::string> found;
  for (const std::string& path : files) std::ranges::move(regression::files_at(path), std::back_inserter(found));
  return found;
}

std::vector<Measurement> MeasurementOptions::read() const {
  std::vector<Measurement> points;
  for (const std::string& file : paths()) {
    Results results = read_results(file);
    print_notes(results.notes);
    points.insert(points.end(), results.measurements.begin(), results.measurements.end());
    if (points.size() > most_measurements)
      throw InputError("the results are past the limit of {} times", most_measurements);
  }
  if (topology) keep_those_of(*topology, load_topology(*topology, overrides), points);
  for (Measurement& point : points) {
    fill_in_size(size, point);
    if (library && point.exchange) point.exchange->library = *library;
    if (library && !point.exchange) point.library = parse_name<Library>(*library);
  }
  return points;
}

void MeasurementOptions::expect_no_input_at(const std::string& path, std::span<const Measurement> points) const {
  std::set<std::string> topologies;
  for (const Trial& trial : trials_of(points)) topologies.insert(trial.first.topology);
  const std::vector<std::string> results = paths();
  std::set<std::string> inputs(results.begin(), results.end());
  for (const std::string& name : topologies) inputs.merge(inputs_of(name, overrides));
  expect_not_among(inputs, path);
}

void MeasurementOptions::note_other_setups(std::span<const Measurement> points) const {
  note_other_gpus(points, overrides);
  std::set<std::pair<std::string, std::string>> versions;
  for (const Trial& trial : trials_of(points)) {
    if (trial.question.library != Library::nccl) continue;
    for (const std::size_t index : trial.points) versions.emplace(trial.first.topology, points[index].library_version);
  }
  for (const auto& [name, version] : versions) {
    const Topology system = load_topology(name, overrides);
    if (!version.starts_with("2.") || system.default_library() != Library::nccl) continue;
    const std::string followed = fmt::format("2.{}", system.vendor->release);
    if ((version + ".").starts_with(followed + ".")) continue;
    print_notes(
        {fmt::format("results of NCCL {} are predicted by the rules of {}, which {} follows; "
                     "--set nccl.version={} changes that",
                     version, followed, name, shell_word(version))});
  }
}

}  // namespace tutti::cli
