#pragma once

#include <map>

#include "models/parameter.hpp"
#include "validation/trials.hpp"

namespace tutti {

/// A cost for each parameter.
using Costs = std::vector<double>;
/// Which trials, or which points, something is about.
using Subset = std::vector<bool>;

/// A point's time, and the share of it that grows in step with each parameter.
struct Response {
  double seconds = 0;
  std::vector<std::pair<std::size_t, double>> shares = {};
};

/// Measurements, and their predictions as a function of parameters. The simulator gives the times, and the estimate,
/// which is a thousand times faster, how they move with each parameter.
class Experiment {
 public:
  /// `overrides` apply to every topology, before the parameters.
  Experiment(std::vector<Measurement> measurements, std::vector<Parameter> parameters,
             std::vector<std::string> overrides);

  [[nodiscard]] const std::vector<Measurement>& measurements() const { return measurements_; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] Subset all_points() const { return Subset(measurements_.size(), true); }

  /// Points outside `points` are left empty, here and below.
  [[nodiscard]] std::vector<Scored> simulate(const Costs& costs, const Subset& points) const;
  /// Simulates all points, and from now on scales the estimate to agree with that.
  std::vector<Scored> anchor(const Costs& costs);
  /// With the shares of the `free` parameters.
  [[nodiscard]] std::vector<Response> respond(const Costs& costs, const Subset& points, const Subset& free) const;

 private:
  [[nodiscard]] Topology topology_at(const std::string& name, const Costs& costs) const;
  [[nodiscard]] std::vector<const Trial*> trials_with(const std::string& name, const Subset& points) const;
  std::vector<Scored> simulate(const Costs& costs, const Subset& points, std::vector<Foreseen>* foreseen) const;
  [[nodiscard]] Numbers estimate(const std::string& name, const Costs& costs, const Subset& points,
                                 const std::vector<std::size_t>& varied) const;

  std::vector<Measurement> measurements_;
  std::vector<Parameter> parameters_;
  std::vector<std::string> overrides_;
  std::vector<Trial> trials_;
  std::map<std::string, Topology> topologies_;  // With the overrides.
  std::vector<Foreseen> foreseen_;              // For each point, like scales_.
  std::vector<double> scales_;
};

}  // namespace tutti
