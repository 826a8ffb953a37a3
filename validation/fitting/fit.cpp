#include "validation/fitting/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "validation/fitting/minimise.hpp"

namespace tutti {
namespace {

// All are of logarithms.
constexpr double noise = 0.02;        // Below this an error counts squared.
constexpr double misfit = 0.1;        // A point that is this far off costs as much as a parameter that is
constexpr double prior_spread = 0.7;  // about this far from its prior.
constexpr double widest_move = 0.7;
constexpr double narrowest_move = 0.03;
constexpr double least_information = 0.08;  // In the units of a share: 2% of noise then leaves 25% of doubt.

constexpr int most_steps = 12;
constexpr int most_rounds = 6;
constexpr double least_gain = 0.001;

/// Long transfers repeat better from one cluster to the next.
double weight_of(const Measurement& point) {
  return point.size > 64 << 20 ? 2 : 1;
}

/// The misfit as a function of the logarithms of the costs. A time is taken to be linear in each cost, which is
/// exact until another link or path becomes the slowest.
class Objective {
 public:
  Objective(const Experiment& experiment, const Costs& centre, const Subset& points, std::vector<Response> responses)
      : experiment_(experiment), centre_(centre), points_(points), responses_(std::move(responses)) {}

  [[nodiscard]] std::vector<double> centre() const {
    std::vector<double> logs(centre_.size());
    std::ranges::transform(centre_, logs.begin(), [](double cost) { return std::log(cost); });
    return logs;
  }

  [[nodiscard]] double at_centre() const {
    std::vector<double> gradient;
    return (*this)(centre(), gradient);
  }

  double operator()(const std::vector<double>& logs, std::vector<double>& gradient) const {
    gradient.resize(logs.size());
    std::vector<double> ratios(logs.size());
    double total = 0;
    for (std::size_t k = 0; k < logs.size(); ++k) {
      ratios[k] = std::exp(logs[k]) / centre_[k];
      const double distance = (logs[k] - std::log(experiment_.parameters()[k].prior)) / prior_spread;
      total += distance * distance / 2;
      gradient[k] = distance / prior_spread;
    }
    for (std::size_t i = 0; i < responses_.size(); ++i) {
      if (!points_[i]) continue;
      double growth = 1;
      for (const auto& [k, share] : responses_[i].shares) growth += share * (ratios[k] - 1);
      growth = std::max(growth, 0.05);
      const double error = std::log(growth * responses_[i].seconds / experiment_.measurements()[i].time.count());
      const double size = std::hypot(error, noise);
      const double weight = weight_of(experiment_.measurements()[i]) / misfit;
      total += weight * (size - noise);
      for (const auto& [k, share] : responses_[i].shares)
        gradient[k] += weight * error / size * share * ratios[k] / growth;
    }
    return total;
  }

  [[nodiscard]] Costs minimum(const Subset& free, double move) const {
    std::vector<double> logs = centre();
    std::vector<double> lower = logs;
    std::vector<double> upper = logs;
    for (std::size_t k = 0; k < logs.size(); ++k) {
      if (!free[k]) continue;
      lower[k] = std::clamp(std::log(experiment_.parameters()[k].least_cost()), logs[k] - move, logs[k]);
      upper[k] += move;
    }
    logs = minimise(std::cref(*this), logs, lower, upper);
    Costs costs = centre_;
    for (std::size_t k = 0; k < costs.size(); ++k) {
      if (free[k]) costs[k] = std::max(std::exp(logs[k]), experiment_.parameters()[k].least_cost());
    }
    return costs;
  }

 private:
  const Experiment& experiment_;
  Costs centre_;
  const Subset& points_;
  std::vector<Response> responses_;
};

double misfit_at(const Experiment& experiment, const Costs& costs, const Subset& points) {
  return Objective(experiment, costs, points, experiment.respond(costs, points, Subset(costs.size()))).at_centre();
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// For each parameter, its share of each point.
std::vector<std::vector<double>> effects_of(const std::vector<Response>& responses, std::size_t parameters) {
  std::vector<std::vector<double>> effects(parameters, std::vector<double>(responses.size()));
  for (std::size_t i = 0; i < responses.size(); ++i) {
    for (const auto& [k, share] : responses[i].shares) effects[k][i] = share;
  }
  return effects;
}

/// Leaves of `effect` what `other` cannot do, and returns the length of the rest.
double take_out(const std::vector<double>& other, std::vector<double>& effect) {
  const double length = std::sqrt(dot(other, other));
  if (length < 1e-9) return 0;
  const double overlap = dot(effect, other) / length;
  for (std::size_t i = 0; i < effect.size(); ++i) effect[i] -= overlap * other[i] / length;
  return overlap;
}

}  // namespace

Costs fit(const Experiment& experiment, Costs start, const Subset& points, const Subset& free) {
  if (std::ranges::count(free, true) == 0) return start;
  double move = widest_move;
  for (int step = 0; step < most_steps; ++step) {
    const Objective objective(experiment, start, points, experiment.respond(start, points, free));
    const double before = objective.at_centre();
    double after = before;
    while (move > narrowest_move && after >= before) {
      Costs moved = objective.minimum(free, move);
      after = misfit_at(experiment, moved, points);
      if (after < before) {
        start = std::move(moved);
      } else {
        move /= 2;
      }
    }
    if (after > before * (1 - least_gain)) break;
  }
  return start;
}

Costs fit_simulated(Experiment& experiment, Costs start, const Subset& free, const Progress& progress) {
  const Subset points = experiment.all_points();
  double before = misfit_at(experiment, start, points);
  for (int round = 0; round < most_rounds; ++round) {
    if (progress) progress("rounds at most", round, most_rounds);
    Costs moved = fit(experiment, start, points, free);
    experiment.anchor(moved);
    double after = misfit_at(experiment, moved, points);
    if (after > before) {  // The estimate led too far.
      std::ranges::transform(moved, start, moved.begin(),
                             [](double a, double b) { return a == b ? a : std::sqrt(a * b); });
      experiment.anchor(moved);
      after = misfit_at(experiment, moved, points);
    }
    if (after > before) {
      experiment.anchor(start);
      break;
    }
    start = std::move(moved);
    if (after > std::exchange(before, after) * (1 - 2 * least_gain)) break;
  }
  if (progress) progress("rounds at most", most_rounds, most_rounds);
  return start;
}

// Takes parameters in the order of what they add to those already taken, for as long as that is enough to measure.
std::vector<std::string> find_undetermined(const Experiment& experiment, const Costs& costs) {
  const std::vector<Response> responses =
      experiment.respond(costs, experiment.all_points(), Subset(costs.size(), true));
  std::vector<std::vector<double>> effects = effects_of(responses, costs.size());
  const auto strength = [](const std::vector<double>& effect) { return std::sqrt(dot(effect, effect)); };
  std::vector<std::string> reasons(costs.size(), "changes these times too little");
  std::vector<std::size_t> left;
  for (std::size_t k = 0; k < costs.size(); ++k) {
    if (strength(effects[k]) == 0) reasons[k] = "plays no part in these results";
    if (strength(effects[k]) >= least_information) left.push_back(k);
  }
  std::vector<double> largest_overlaps(costs.size());
  while (!left.empty()) {
    const auto next = std::ranges::max_element(left, {}, [&](std::size_t k) {
      // Of two that do the same, that of a link says more about a cluster.
      const double own = strength(effects[k]);
      return own >= least_information && experiment.parameters()[k].is_of_fabric() ? 3 * own : own;
    });
    const std::size_t taken = *next;
    const double length = strength(effects[taken]);
    if (length < least_information) break;
    left.erase(next);
    reasons[taken].clear();
    for (const std::size_t k : left) {
      const double overlap = take_out(effects[taken], effects[k]);
      if (std::abs(overlap) <= largest_overlaps[k]) continue;
      largest_overlaps[k] = std::abs(overlap);
      reasons[k] = fmt::format("cannot be told apart from {}", experiment.parameters()[taken].path);
    }
  }
  return reasons;
}

std::vector<double> errors_of(const Experiment& experiment, const Costs& costs, const Subset& free) {
  constexpr double alike = 8;  // Neighbouring sizes err alike, so this many points count as one.
  const std::vector<Response> responses = experiment.respond(costs, experiment.all_points(), free);
  double scatter = 0;
  for (std::size_t i = 0; i < responses.size(); ++i)
    scatter += std::abs(std::log(responses[i].seconds / experiment.measurements()[i].time.count()));
  scatter = std::max(noise, 1.25 * scatter / static_cast<double>(responses.size()));  // As a normal deviation.

  std::vector<double> errors(costs.size());
  for (std::size_t k = 0; k < costs.size(); ++k) {
    if (!free[k]) continue;
    std::vector<std::vector<double>> effects = effects_of(responses, costs.size());
    std::swap(effects[k], effects.back());
    for (auto taken = effects.begin(); taken != effects.end(); ++taken) {
      for (auto later = std::next(taken); later != effects.end(); ++later) take_out(*taken, *later);
    }
    const double information = dot(effects.back(), effects.back()) / alike / (scatter * scatter);
    errors[k] = 1 / std::sqrt(information + 1 / (prior_spread * prior_spread));
  }
  return errors;
}

}  // namespace tutti
