#pragma once

#include <set>
#include <string>
#include <vector>

#include "models/topology.hpp"

namespace tutti {

/// A value of one or more topologies that calibration may change. It is held as a cost, which times grow with:
/// a latency, a plain factor, or the inverse of a rate or an efficiency.
struct Parameter {
  std::string path;
  std::string part;  ///< The file of fitted values that it comes from, where topologies share it.
  std::set<std::string> topologies;
  double cost = 1;
  double prior = 1;  ///< What the fit keeps to where the measurements say nothing.

  /// As a topology writes it, to `digits` digits.
  [[nodiscard]] std::string text(double of_cost, int digits) const;
  [[nodiscard]] double cost_of(const std::string& value) const;
  [[nodiscard]] double least_cost() const;
  /// Whether a task graph holds it, rather than a library's costs.
  [[nodiscard]] bool is_of_fabric() const;
  [[nodiscard]] bool is_of_network() const { return path.starts_with("nic.") || path.starts_with("network."); }
};

/// What measurements of `libraries` may say about a topology that was loaded as `name`.
std::vector<Parameter> parameters_of(const std::string& name, const Topology& topology,
                                     const std::set<Library>& libraries, bool ranks_share_gpus);

/// Those of `paths` that the topology sets.
std::vector<Parameter> parameters_at(const std::string& name, const Topology& topology,
                                     const std::vector<std::string>& paths);

/// The values that presets take from topologies/fitted, each once, with the assumed ones that they replace as priors.
/// Those of dispatch and combine are fitted apart from the rest.
std::vector<Parameter> parameters_of_presets(const std::set<std::string>& names, bool of_tokens = false);

/// PATH=VALUE for each of those values in one topology, to take it back to what was assumed.
std::vector<std::string> unfitting_overrides(const Topology& topology);

}  // namespace tutti
