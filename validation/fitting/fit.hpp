#pragma once

#include "validation/fitting/experiment.hpp"

namespace tutti {

/// Moves the `free` parameters from `start` to where the anchored estimate best fits `points`. Errors count in
/// proportion, not squared, so that a few odd points pull little.
Costs fit(const Experiment& experiment, Costs start, const Subset& points, const Subset& free);

/// Fits all points, and simulates after each round, until the simulated error stops falling. The experiment must be
/// anchored at `start`, and is left anchored at the result.
Costs fit_simulated(Experiment& experiment, Costs start, const Subset& free, const Progress& progress);

/// For each parameter, why the points do not determine it, or nothing if they do.
std::vector<std::string> find_undetermined(const Experiment& experiment, const Costs& costs);

/// For each `free` parameter, one standard deviation as a share of it: from how far the points lie off the fit, and
/// how much of its effect on them no other parameter has. The experiment must be anchored at `costs`.
std::vector<double> errors_of(const Experiment& experiment, const Costs& costs, const Subset& free);

}  // namespace tutti
