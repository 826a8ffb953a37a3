#include "validation/fitting/experiment.hpp"

#include <algorithm>
#include <ranges>

#include "algorithms/vendors/choosers.hpp"
#include "models/topology_file.hpp"

namespace tutti {
namespace {

/// Wide enough to see a limit that is nearly the tightest.
constexpr double nudge = 0.06;
constexpr double negligible_share = 1e-4;
constexpr int working_digits = 7;

/// A trial's jobs on one fabric.
class Jobs {
 public:
  Jobs(const Trial& trial, const Topology& topology, const std::vector<Foreseen>& foreseen)
      : fabric_(trial.fabric(topology)), token_question_(trial.token_question()) {
    for (const std::size_t point : trial.points) {
      if (const auto& of_tokens = foreseen[point].of_tokens) token_points_.push_back(&*of_tokens);
    }
    if (token_question_) return;
    chooser_ = make_chooser(trial.question.library, fabric_, trial.question.call, trial.question.constraints,
                            trial.question.direct);
    for (std::size_t i = 0; i < trial.points.size(); ++i) {
      const Bytes count_bytes = trial.question.call.at_size(trial.question.sizes[i], fabric_.ranks()).count_bytes();
      jobs_.push_back(chooser_->job(chooser_->plan(foreseen[trial.points[i]].choice, count_bytes), Detail::rough));
    }
  }

  /// With another topology's costs for the library.
  void append_estimates(const Topology& topology, Numbers& numbers) const {
    for (Job job : jobs_) {
      job.costs = &topology.costs_of(job.costs->library);
      numbers.push_back(estimate(job).count());
    }
    if (!token_question_) return;
    for (const TokenPrediction* point : token_points_) {
      const TokenPrediction::Way& way = point->ways.front();
      TokenCall call{&fabric_, token_costs_of(topology, *way.mode, token_question_->phase), token_question_->shape,
                     token_question_->phase, point->tokens};
      call.costs.blocks = way.blocks;
      numbers.push_back(call.folded_job(point->load).estimate().count());
    }
  }

  [[nodiscard]] bool may_depend_on(const Parameter& parameter) const {
    return fabric_.seats().back().node > 0 || !parameter.is_of_network();
  }

 private:
  Fabric fabric_;
  std::optional<TokenQuestion> token_question_;
  std::vector<const TokenPrediction*> token_points_;
  std::unique_ptr<Chooser> chooser_;
  std::vector<Job> jobs_;
};

/// The costs a little below and a little above, between which a share is measured.
std::pair<double, double> around(const Parameter& parameter, double cost) {
  return {std::max(parameter.least_cost(), cost * (1 - nudge)), cost * (1 + nudge)};
}

}  // namespace

Experiment::Experiment(std::vector<Measurement> measurements, std::vector<Parameter> parameters,
                       std::vector<std::string> overrides)
    : measurements_(std::move(measurements)),
      parameters_(std::move(parameters)),
      overrides_(std::move(overrides)),
      trials_(trials_of(measurements_)),
      foreseen_(measurements_.size()) {
  for (const Trial& trial : trials_) {
    const std::string& name = trial.first.topology;
    if (!topologies_.contains(name)) topologies_.emplace(name, load_topology(name, overrides_));
  }
}

Topology Experiment::topology_at(const std::string& name, const Costs& costs) const {
  std::vector<std::string> changes;
  for (std::size_t k = 0; k < costs.size(); ++k) {
    const Parameter& parameter = parameters_[k];
    // A value as it was stays out, since an override would also reach the nodes of other types.
    if (!parameter.topologies.contains(name) || costs[k] == parameter.cost) continue;
    changes.push_back(parameter.path + "=" + parameter.text(costs[k], working_digits));
  }
  const Topology& loaded = topologies_.at(name);
  if (loaded.node_types.empty()) return parse_topology(loaded.file, loaded.settings, changes);
  changes.insert(changes.begin(), overrides_.begin(), overrides_.end());
  return load_topology(name, changes);
}

std::vector<const Trial*> Experiment::trials_with(const std::string& name, const Subset& points) const {
  std::vector<const Trial*> found;
  for (const Trial& trial : trials_) {
    const bool wanted = std::ranges::any_of(trial.points, [&](std::size_t point) { return points[point]; });
    if (wanted && trial.first.topology == name) found.push_back(&trial);
  }
  return found;
}

std::vector<Scored> Experiment::simulate(const Costs& costs, const Subset& points) const {
  return simulate(costs, points, nullptr);
}

std::vector<Scored> Experiment::simulate(const Costs& costs, const Subset& points,
                                         std::vector<Foreseen>* foreseen) const {
  std::vector<Scored> results(measurements_.size());
  for (const std::string& name : std::views::keys(topologies_)) {
    const Topology topology = topology_at(name, costs);
    for (const Trial* whole : trials_with(name, points)) {
      Trial trial = *whole;
      std::erase_if(trial.points, [&](std::size_t point) { return !points[point]; });
      trial.question.sizes.clear();
      for (const std::size_t point : trial.points) trial.question.sizes.push_back(measurements_[point].size);
      const std::vector<Foreseen> predictions = predict_trial(trial, topology);
      for (std::size_t i = 0; i < predictions.size(); ++i) {
        results[trial.points[i]] = scored(trial, measurements_[trial.points[i]], predictions[i]);
        if (foreseen != nullptr) (*foreseen)[trial.points[i]] = predictions[i];
      }
    }
  }
  return results;
}

std::vector<Scored> Experiment::anchor(const Costs& costs) {
  std::vector<Scored> results = simulate(costs, all_points(), &foreseen_);
  scales_.assign(results.size(), 1);
  const std::vector<Response> estimates = respond(costs, all_points(), Subset(costs.size()));
  for (std::size_t i = 0; i < results.size(); ++i) scales_[i] = results[i].predicted.count() / estimates[i].seconds;
  return results;
}

// For each trial: its points' times, and then their times below and above each varied parameter.
Numbers Experiment::estimate(const std::string& name, const Costs& costs, const Subset& points,
                             const std::vector<std::size_t>& varied) const {
  const Topology centre = topology_at(name, costs);
  std::vector<std::pair<const Parameter*, Topology>> sides;
  for (const std::size_t k : varied) {
    const auto [below, above] = around(parameters_[k], costs[k]);
    Costs moved = costs;
    for (const double cost : {below, above}) {
      moved[k] = cost;
      sides.emplace_back(&parameters_[k], topology_at(name, moved));
    }
  }
  Numbers numbers;
  for (const Trial* trial : trials_with(name, points)) {
    const Jobs jobs(*trial, centre, foreseen_);
    const std::size_t first = numbers.size();
    jobs.append_estimates(centre, numbers);
    const Numbers unmoved(numbers.begin() + static_cast<std::ptrdiff_t>(first), numbers.end());
    for (const auto& [parameter, topology] : sides) {
      if (!jobs.may_depend_on(*parameter)) {
        numbers.insert(numbers.end(), unmoved.begin(), unmoved.end());
      } else if (parameter->is_of_fabric()) {
        Jobs(*trial, topology, foreseen_).append_estimates(topology, numbers);
      } else {
        jobs.append_estimates(topology, numbers);
      }
    }
  }
  return numbers;
}

std::vector<Response> Experiment::respond(const Costs& costs, const Subset& points, const Subset& free) const {
  constexpr std::size_t batch = 6;  // Parameters for each process.
  std::vector<std::pair<std::string, std::vector<std::size_t>>> batches;
  for (const std::string& name : std::views::keys(topologies_)) {
    if (trials_with(name, points).empty()) continue;
    batches.push_back({name, {}});
    for (std::size_t k = 0; k < costs.size(); ++k) {
      if (!free[k] || !parameters_[k].topologies.contains(name)) continue;
      if (batches.back().second.size() == batch) batches.push_back({name, {}});
      batches.back().second.push_back(k);
    }
  }
  std::vector<std::function<Numbers()>> work;
  for (const auto& entry : batches)
    work.emplace_back([&] { return estimate(entry.first, costs, points, entry.second); });
  const std::vector<Numbers> results = run_isolated(work);

  std::vector<Response> responses(measurements_.size());
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const auto& [name, varied] = batches[index];
    std::span<const double> times = results[index];
    for (const Trial* trial : trials_with(name, points)) {
      const std::size_t count = trial->points.size();
      for (std::size_t i = 0; i < count; ++i) {
        Response& response = responses[trial->points[i]];
        response.seconds = times[i] * scales_[trial->points[i]];
        for (std::size_t place = 0; place < varied.size(); ++place) {
          const std::size_t k = varied[place];
          const auto [below, above] = around(parameters_[k], costs[k]);
          const double rise = times[(2 * place + 2) * count + i] - times[(2 * place + 1) * count + i];
          const double share = rise / (above - below) * costs[k] / times[i];
          if (share > negligible_share) response.shares.emplace_back(k, share);
        }
      }
      times = times.subspan((2 * varied.size() + 1) * count);
    }
  }
  return responses;
}

}  // namespace tutti
