#include "validation/fitting/calibration.hpp"

#include <algorithm>
#include <map>

#include "models/error.hpp"
#include "models/topology_file.hpp"
#include "validation/fitting/fit.hpp"

namespace tutti {
namespace {

constexpr int written_digits = 3;
constexpr std::size_t folds = 4;

Costs costs_of(const Experiment& experiment, double Parameter::*which) {
  Costs costs;
  for (const Parameter& parameter : experiment.parameters()) costs.push_back(parameter.*which);
  return costs;
}

bool are_of_tokens(const std::vector<Measurement>& measurements) {
  const auto count =
      std::ranges::count_if(measurements, [](const Measurement& point) { return point.exchange.has_value(); });
  if (count > 0 && count < std::ssize(measurements)) {
    throw InputError("the results mix tokens with other collectives; calibrate to those first, and then to the tokens");
  }
  return count > 0;
}

/// Only the libraries' own costs. The fabric stays as the other collectives found it.
std::vector<Parameter> token_parameters_of(const std::vector<Measurement>& measurements, const Topology& topology) {
  std::set<std::string> paths;
  for (const Trial& trial : trials_of(measurements)) {
    const TokenQuestion question = trial.token_question().value_or(TokenQuestion{});
    for (const TokenMode* mode : token_modes_of(topology, question.constraints.library, question.constraints.mode)) {
      for (const std::string& path : token_cost_paths(*mode, question.phase)) paths.insert(path);
    }
  }
  return parameters_at(measurements.front().topology, topology, {paths.begin(), paths.end()});
}

Experiment experiment_on_presets(const std::vector<Measurement>& measurements) {
  expect_presets(measurements);
  std::set<std::string> names;
  for (const Measurement& point : measurements) names.insert(point.topology);
  return {measurements, parameters_of_presets(names, are_of_tokens(measurements)), {}};
}

/// Rounds the costs as they will be written, so that the errors are those of the file.
void conclude(Experiment& experiment, Costs costs, const std::vector<std::string>& reasons, Calibration& calibration) {
  for (std::size_t k = 0; k < costs.size(); ++k) {
    const Parameter& parameter = experiment.parameters()[k];
    const std::string text = parameter.text(costs[k], written_digits);
    calibration.values.push_back({parameter, parameter.text(parameter.cost, written_digits), text, reasons[k]});
    if (costs[k] != parameter.cost) costs[k] = parameter.cost_of(text);
  }
  calibration.after = experiment.anchor(costs);
}

/// Refits without each group in turn, and simulates that group. The experiment is anchored at `fitted`.
std::vector<Scored> cross_validate(const Experiment& experiment, const Costs& fitted, const Subset& free,
                                   const std::vector<std::string>& group_of_point, const Progress& progress) {
  const std::vector<Measurement>& measurements = experiment.measurements();
  const std::vector<Response> responses = experiment.respond(fitted, experiment.all_points(), free);
  const std::set<std::string> groups(group_of_point.begin(), group_of_point.end());
  std::vector<Scored> results(measurements.size());
  std::size_t done = 0;
  for (const std::string& group : groups) {
    // Only the parameters that the group had a say in can move, and only the points that depend on those matter.
    Subset left_out(measurements.size());
    Subset moving(fitted.size());
    for (std::size_t i = 0; i < measurements.size(); ++i) {
      left_out[i] = group_of_point[i] == group;
      for (const auto& [k, share] : responses[i].shares) moving[k] = moving[k] || left_out[i];
    }
    Subset kept(measurements.size());
    for (std::size_t i = 0; i < measurements.size(); ++i) {
      for (const auto& [k, share] : responses[i].shares) kept[i] = kept[i] || (moving[k] && !left_out[i]);
    }
    // Starting from the priors, the fit cannot owe anything to the group.
    Costs start = fitted;
    for (std::size_t k = 0; k < start.size(); ++k) start[k] = moving[k] ? experiment.parameters()[k].prior : start[k];
    const std::vector<Scored> points = experiment.simulate(fit(experiment, start, kept, moving), left_out);
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (left_out[i]) results[i] = points[i];
    }
    if (progress) progress("groups left out", ++done, groups.size());
  }
  return results;
}

/// Every fourth size, so that each fit sees the whole range. Repeats of a size stay together.
std::vector<std::string> folds_by_size(const std::vector<Measurement>& measurements) {
  std::map<Bytes, std::size_t> places;
  for (const Measurement& point : measurements) places[point.size];
  if (places.size() < 2) return {};
  std::size_t place = 0;
  for (auto& entry : places) entry.second = place++;
  std::vector<std::string> groups;
  for (const Measurement& point : measurements) groups.push_back(std::to_string(places[point.size] % folds));
  return groups;
}

}  // namespace

void expect_presets(const std::vector<Measurement>& measurements) {
  const std::vector<std::string_view> presets = preset_names();
  for (const Measurement& point : measurements) {
    if (std::ranges::count(presets, point.topology) > 0) continue;
    throw InputError("{}: this is only for results that name a preset, and '{}' is none", point.location,
                     point.topology);
  }
}

Calibration calibrate(const std::vector<Measurement>& measurements, const std::vector<std::string>& overrides,
                      const Progress& progress) {
  const std::string& name = measurements.at(0).topology;
  const Topology topology = load_topology(name, overrides);
  if (!topology.node_types.empty()) throw InputError("{} has node_types; calibrate each type on its own", name);
  if (std::ranges::count(measurements, measurements.front().graph, &Measurement::graph) != std::ssize(measurements)) {
    throw InputError("the results mix CUDA graphs and plain launches, which differ in cost; calibrate on one kind");
  }
  std::set<Library> libraries;
  for (const Measurement& point : measurements) libraries.insert(point.library.value_or(topology.default_library()));
  const bool shares = std::ranges::any_of(measurements, &Measurement::shares_gpus);
  Experiment experiment(measurements,
                        are_of_tokens(measurements) ? token_parameters_of(measurements, topology)
                                                    : parameters_of(name, topology, libraries, shares),
                        overrides);

  Calibration calibration;
  const Costs given = costs_of(experiment, &Parameter::cost);
  calibration.before = experiment.anchor(given);
  // What matters is judged near the answer, since a limit that is slack at the start may be the tight one there.
  Costs costs = fit(experiment, given, experiment.all_points(), Subset(given.size(), true));
  const std::vector<std::string> reasons = find_undetermined(experiment, costs);
  Subset free(given.size());
  for (std::size_t k = 0; k < given.size(); ++k) {
    free[k] = reasons[k].empty();
    if (!free[k]) costs[k] = given[k];
  }
  experiment.anchor(costs);
  costs = fit_simulated(experiment, costs, free, progress);
  conclude(experiment, costs, reasons, calibration);
  const std::vector<double> errors = errors_of(experiment, costs, free);
  for (std::size_t k = 0; k < errors.size(); ++k) calibration.values[k].error = errors[k];
  if (const std::vector<std::string> groups = folds_by_size(measurements); !groups.empty()) {
    calibration.held_out = cross_validate(experiment, costs, free, groups, progress);
  }
  return calibration;
}

Calibration calibrate_presets(const std::vector<Measurement>& measurements, const Progress& progress) {
  Experiment experiment = experiment_on_presets(measurements);
  Calibration calibration;
  const Costs assumed = costs_of(experiment, &Parameter::prior);
  calibration.before = experiment.anchor(assumed);
  const Costs costs = fit_simulated(experiment, assumed, Subset(assumed.size(), true), progress);
  conclude(experiment, costs, find_undetermined(experiment, costs), calibration);
  return calibration;
}

std::vector<Scored> score_left_out(const std::vector<Measurement>& measurements, LeaveOut leave_out,
                                   const Progress& progress) {
  Experiment experiment = experiment_on_presets(measurements);
  const Costs fitted = costs_of(experiment, &Parameter::cost);
  experiment.anchor(fitted);
  std::vector<std::string> groups;
  for (const Measurement& point : measurements) {
    groups.push_back(leave_out == LeaveOut::source ? point.source : fmt::format("{} {}", point.topology, point.ranks));
  }
  return cross_validate(experiment, fitted, Subset(fitted.size(), true), groups, progress);
}

}  // namespace tutti
