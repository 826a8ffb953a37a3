#include "sim/token_prediction.hpp"

#include <algorithm>

#include "models/error.hpp"
#include "models/names.hpp"
#include "sim/timeline.hpp"
#include "sim/token_player.hpp"

namespace tutti {
namespace {

/// With one domain, or one rank in each, no algorithm has anything to pass on.
bool has_relays(const TokenSchedule& schedule) {
  for (int rank = 0; rank < schedule.ranks(); ++rank) {
    if (schedule.relay(0, rank) != rank || schedule.relay(schedule.ranks() - 1, rank) != rank) return true;
  }
  return false;
}

TokenJob job_at(const TokenChooser::Contender& chosen, int percentile, Detail detail) {
  const int routing = chosen.at_percentile(percentile).second;
  const TokenCall& call = chosen.call;
  return detail == Detail::exact ? call.exact_job(chosen.sampler->counts(call.phase, call.tokens, routing))
                                 : call.folded_job(chosen.loads[routing]);
}

TokenPrediction prediction_before_playing(const std::vector<TokenChooser::Contender>& contenders) {
  const TokenChooser::Contender& chosen = contenders.front();
  TokenPrediction prediction{.tokens = chosen.call.tokens, .load = chosen.median_load()};
  for (const TokenChooser::Contender& way : contenders) {
    prediction.ways.push_back({way.mode, way.algorithm(), way.call.costs.blocks, way.at_percentile(50).first});
  }
  for (const TokenLoad& load : chosen.loads)
    prediction.remote_rows += load.remote_rows / static_cast<double>(chosen.loads.size());
  return prediction;
}

}  // namespace

TokenChooser::TokenChooser(const Fabric& fabric, const TokenShape& shape, const TokenConstraints& constraints,
                           int routings)
    : fabric_(fabric), shape_(shape) {
  const Layout layout = Layout::of(fabric);
  const TokenAlgorithm* forced = constraints.algorithm ? &find_token_algorithm(*constraints.algorithm) : nullptr;
  const std::vector<const TokenMode*> modes = token_modes_of(fabric.topology(), constraints.library, constraints.mode);
  if (!modes.front()->uses_network && layout.domains() > 1) {
    throw InputError("{} keeps to one NVLink domain, and {} GPUs of {} lie in {}", modes.front()->library,
                     fabric.ranks(), fabric.topology().name, layout.domains());
  }
  for (const TokenMode* mode : modes) {
    std::array costs = {token_costs_of(fabric.topology(), *mode, TokenPhase::dispatch),
                        token_costs_of(fabric.topology(), *mode, TokenPhase::combine)};
    const int sharers = share_a_device(fabric.seats()) ? fabric.ranks() : 1;
    for (TokenCosts& of_phase : costs)
      of_phase.blocks = constraints.blocks.value_or(std::max(1, of_phase.blocks / sharers));
    for (const TokenAlgorithm& algorithm : token_algorithms()) {
      if ((forced != nullptr && forced != &algorithm) ||
          (!mode->algorithm.empty() && mode->algorithm != algorithm.name))
        continue;
      const bool repeats = !ways_.empty() && ways_.back().mode == mode && !has_relays({algorithm, layout});
      if (!repeats) ways_.push_back({mode, {fabric, algorithm, shape, mode->row_per_expert, routings}, costs});
    }
  }
  if (ways_.empty())
    throw InputError("{} has no algorithm {}", modes.front()->path(), constraints.algorithm.value_or(""));
}

std::array<std::vector<TokenChooser::Contender>, 2> TokenChooser::contenders(int tokens, bool exact) {
  std::vector<std::array<Contender, 2>> pairs;
  for (Way& way : ways_) {
    std::array<Contender, 2>& pair = pairs.emplace_back();
    for (const TokenPhase phase : every<TokenPhase>()) {
      const auto index = static_cast<std::size_t>(phase);
      Contender& contender = pair.at(index) = {way.mode,
                                               &way.sampler,
                                               {&fabric_, way.costs.at(index), shape_, phase, tokens},
                                               way.sampler.loads(phase, tokens, exact)};
      for (const TokenLoad& load : contender.loads) {
        contender.ranking.emplace_back(contender.call.folded_job(load).estimate(), contender.ranking.size());
      }
      std::ranges::sort(contender.ranking);
    }
  }
  std::ranges::stable_sort(pairs, {}, [](const std::array<Contender, 2>& pair) {
    return pair[0].at_percentile(50).first + pair[1].at_percentile(50).first;
  });
  std::array<std::vector<Contender>, 2> by_phase;
  for (std::array<Contender, 2>& pair : pairs) {
    by_phase[0].push_back(std::move(pair[0]));
    by_phase[1].push_back(std::move(pair[1]));
  }
  return by_phase;
}

std::vector<TokenPrediction> predict_tokens(const Fabric& fabric, const TokenQuestion& question,
                                            const Progress& progress) {
  TokenChooser chooser(fabric, question.shape, question.constraints);
  const auto percentiles = std::span(token_percentiles).first(question.median_only ? 1 : token_percentiles.size());
  std::vector<TokenPrediction> predictions;
  std::vector<TokenJob> jobs;
  std::vector<std::function<Numbers()>> work;
  for (const int tokens : question.tokens) {
    const std::vector<TokenChooser::Contender> contenders = std::move(
        chooser.contenders(tokens, question.detail == Detail::exact).at(static_cast<std::size_t>(question.phase)));
    predictions.push_back(prediction_before_playing(contenders));
    for (const int percentile : percentiles)
      work.push_back(simulation_of(jobs.emplace_back(job_at(contenders.front(), percentile, question.detail))));
  }

  const std::vector<Numbers> alone = run_isolated(work, progress);
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    TokenPrediction& prediction = predictions[index / percentiles.size()];
    const std::size_t place = index % percentiles.size();
    const std::vector<Seconds> times = question.neighbours.empty()
                                           ? std::vector{Seconds(alone[index].front())}
                                           : times_beside(jobs[index], question.neighbours, question.detail);
    // An exact run may rank two routings otherwise than the estimate did.
    prediction.times.at(place) = std::max(times.front(), prediction.times.at(place > 0 ? place - 1 : 0));
    if (place > 0) continue;
    prediction.time_alone = Seconds(alone[index].front());
    prediction.neighbour_times.assign(times.begin() + 1, times.end());
    prediction.explanation = explain_tokens(jobs[index]);
    if (question.trace) prediction.trace = timeline_json(jobs[index], alone[index]);
  }
  return predictions;
}

}  // namespace tutti
