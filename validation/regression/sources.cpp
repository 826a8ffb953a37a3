#include "validation/regression/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/topology_file.hpp"
#include "sim/trust.hpp"
#include "validation/trials.hpp"

namespace tutti::regression {
namespace {

/// Stands in for the p90 error where nothing like the job was measured.
constexpr double assumed_model_error = 0.2;
/// Even a perfect fit is of one noisy run.
constexpr double least_model_error = 0.01;

double model_error_of(const Fabric& fabric, Question question, const Measurement& point, std::set<std::string>& notes) {
  // Tutti's errors are recorded from `tutti bench`, whose choices all count as forced.
  if (question.library == Library::tutti) question.constraints = {};
  const Trust trust = trust_of(fabric, question, point.size, point.graph);
  const double validated = trust.record ? trust.record->p90 : 0;
  if (trust.record && trust.outside.empty()) return std::max(validated, least_model_error);
  notes.insert(
      fmt::format("the model's error is taken to be at least {:g}%: {}", 100 * assumed_model_error, trust.outside));
  return std::max(validated, assumed_model_error);
}

}  // namespace

bool names_topology(const std::string& argument) {
  const std::string ending = std::filesystem::path(argument).extension();
  if (same_name(ending, ".yaml") || same_name(ending, ".yml")) return true;
  if (std::error_code unreadable; std::filesystem::exists(argument, unreadable)) return false;
  try {
    files_of_topology(argument);
    return true;
  } catch (const InputError&) {
    throw InputError("'{}' is not a file, a folder or a preset; for a preset, {}", argument,
                     suggestion(argument, preset_names()));
  }
}

std::vector<std::string> files_at(const std::string& path) {
  if (std::error_code unreadable; !std::filesystem::is_directory(path, unreadable)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (!entry.is_directory() && !entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  if (files.empty()) throw InputError("the folder '{}' holds no files", path);
  std::ranges::sort(files);
  return files;
}

std::vector<Reference> references_of(std::span<const Measurement> measurements) {
  std::vector<Reference> references;
  for (const Measurement& measurement : measurements) references.push_back({measurement});
  return references;
}

Predicted predicted_references(std::span<const Measurement> measurements, std::span<const std::string> overrides,
                               const Progress& progress) {
  // Repeated runs need only one prediction.
  std::vector<Measurement> unnamed(measurements.begin(), measurements.end());
  for (Measurement& point : unnamed) point.source.clear();

  Predicted predicted;
  std::map<std::string, Topology> topologies;
  for (Trial& trial : trials_of(unnamed)) {
    const std::string& name = trial.first.topology;
    if (!topologies.contains(name)) topologies.emplace(name, load_topology(name, overrides));
    std::vector<Bytes>& sizes = trial.question.sizes;
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    const std::vector<Foreseen> predictions = predict_trial(trial, topologies.at(name));
    const Fabric fabric = trial.fabric(topologies.at(name));
    for (const std::size_t index : trial.points) {
      Measurement point = unnamed[index];
      const Foreseen& prediction = predictions.at(std::ranges::lower_bound(sizes, point.size) - sizes.begin());
      point.time = prediction.time;
      point.in_place_time.reset();
      // Without the channels, which the model of a library need not get exactly right.
      point.reported_choice = point.exchange ? "" : prediction.description.substr(0, prediction.description.rfind(' '));
      const double error = model_error_of(fabric, trial.question, point, predicted.notes);
      predicted.references.push_back({std::move(point), error});
    }
    if (progress) progress("points", predicted.references.size(), measurements.size());
  }
  return predicted;
}

std::optional<Links> links_in_topology(const Measurement& setup, std::span<const std::string> overrides) {
  try {
    const Topology topology = load_topology(setup.topology, overrides);
    if (setup.ranks == 0) return {};
    return Links{topology.nvlink.has_value(), seats_of(setup, topology).back().domain + 1};
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace tutti::regression
