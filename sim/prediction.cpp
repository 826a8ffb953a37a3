#include "sim/prediction.hpp"

#include <algorithm>

#include "algorithms/crews.hpp"
#include "algorithms/lower_bound.hpp"
#include "algorithms/vendors/choosers.hpp"
#include "models/error.hpp"
#include "sim/simulation.hpp"
#include "sim/timeline.hpp"

namespace tutti {
namespace {

/// A runner-up is simulated if its estimate is within a margin of the favourite's simulated time. The estimate errs
/// most on pipelines of a few slices, which are cheap.
constexpr double cheap_flows = 10'000;
constexpr int cheap_ranks = 512;
constexpr double cheap_margin = 1.8;
constexpr double costly_margin = 1.0;
/// The estimate errs alike for all protocols of one algorithm.
constexpr double protocol_margin = 1.15;
/// This close to the lower bound, no other algorithm is worth a look.
constexpr double good_enough_margin = 1.05;
constexpr double max_traced_flows = 300'000;

/// The best channel count of each algorithm and protocol.
std::vector<Candidate> best_of_each(const std::vector<Candidate>& ranked) {
  std::vector<Candidate> kept;
  for (const Candidate& candidate : ranked) {
    const bool is_new = std::ranges::none_of(kept, [&](const Candidate& other) {
      return other.choice.algorithm == candidate.choice.algorithm && other.choice.protocol == candidate.choice.protocol;
    });
    if (is_new) kept.push_back(candidate);
  }
  return kept;
}

/// One collective's candidates for each size, and what became of them.
class Contest {
 public:
  Contest(const Fabric& fabric, Question question)
      : fabric_(fabric),
        question_(std::move(question)),
        chooser_(make_chooser(question_.library, fabric, question_.call, question_.constraints, question_.direct)),
        bound_(fabric, question_.call.collective, question_.call.root) {}

  /// Forgets the sizes so far, but not what it derived for them.
  void restart(std::vector<Bytes> sizes) {
    heats_.clear();
    question_.sizes = std::move(sizes);
  }

  void run(const Progress& progress) {
    // The first algorithm is often as good as the fabric for an all-to-all, but hardly ever for anything else.
    if (question_.call.collective != Collective::all_to_all) chooser_->prepare_all(progress);
    for (const Bytes size : question_.sizes) {
      const Call call = question_.call.at_size(size, fabric_.ranks());
      Heat& heat = heats_.emplace_back(Heat{size, bound_.for_size(call.size(fabric_.ranks()))});
      heat.candidates = best_of_each(chooser_->candidates(call.count_bytes(), good_enough(heat)));
      if (progress) progress("estimates", heats_.size(), question_.sizes.size());
    }
    simulate_those(progress, [](const Heat&, std::size_t place) { return place == 0; });
    if (is_bound_to_its_choice()) {
      if (question_.explain) simulate_those(progress, [](const Heat&, std::size_t place) { return place > 0; });
      return;
    }
    for (Heat& heat : heats_) widen_if_disappointed(heat);
    simulate_those(progress, [&](const Heat& heat, std::size_t place) {
      const Seconds favourite = heat.outcomes.at(0).time;
      if (place == 0 || favourite < good_enough(heat)) return false;
      const Candidate& candidate = heat.candidates[place];
      const auto best_of_algorithm = std::ranges::find(heat.candidates, candidate.choice.algorithm,
                                                       [](const Candidate& other) { return other.choice.algorithm; });
      if (candidate.estimate > protocol_margin * best_of_algorithm->estimate) return false;
      const bool cheap =
          fabric_.ranks() <= cheap_ranks && flows_to_play(chooser_->job(candidate, Detail::rough)) < cheap_flows;
      return candidate.estimate < (cheap ? cheap_margin : costly_margin) * favourite;
    });
  }

  [[nodiscard]] const Candidate& winner(std::size_t index) const {
    return heats_[index].candidates[heats_[index].winner];
  }
  [[nodiscard]] const Schedule& schedule(std::size_t index) const {
    return chooser_->schedule(winner(index).choice.algorithm);
  }

  Prediction prediction(std::size_t index) {
    const Heat& heat = heats_[index];
    const Outcome& outcome = heat.outcomes.at(heat.winner);
    Prediction prediction{heat.size, outcome.time, winner(index).choice, outcome.time};
    const Job won = job(heat, heat.winner);
    const TaskGraph& graph = *won.graph;
    for (std::size_t i = 0; graph.detail == Detail::exact && i < graph.connections.size(); ++i) {
      const TaskGraph::Connection& connection = graph.connections[i];
      prediction.traffic[{graph.workers[connection.from].rank, graph.workers[connection.to].rank}] +=
          static_cast<Bytes>(outcome.delivered[i]);
    }
    prediction.links = busiest_links(won, fabric_);
    for (const auto& omission : chooser_->omissions()) prediction.omissions.push_back(omission.second);
    if (question_.explain) prediction.explanation = explain(heat, won);
    if (question_.trace) {
      if (flows_to_play(won) > max_traced_flows) throw InputError("a trace holds at most {} flows", max_traced_flows);
      prediction.trace = timeline_json(won, simulate(won, true));
    }
    return prediction;
  }

 private:
  struct Heat {
    Bytes size = 0;
    Seconds bound{};
    std::vector<Candidate> candidates = {};
    std::map<std::size_t, Outcome> outcomes = {};  // By place among the candidates.
    std::size_t winner = 0;
  };

  Job job(const Heat& heat, std::size_t place) { return chooser_->job(heat.candidates[place], question_.detail); }

  /// NCCL and RCCL run what their own rules choose, even where something else is faster.
  [[nodiscard]] bool is_bound_to_its_choice() const { return question_.library != Library::tutti; }

  [[nodiscard]] Seconds good_enough(const Heat& heat) const {
    return question_.explain ? Seconds{} : good_enough_margin * heat.bound;
  }

  /// A favourite that ended the search on its estimate, and then fell short, must face all the others.
  void widen_if_disappointed(Heat& heat) {
    const Candidate favourite = heat.candidates.front();
    if (favourite.estimate >= good_enough(heat) || heat.outcomes.at(0).time < good_enough(heat)) return;
    std::vector<Candidate> ranked =
        chooser_->candidates(question_.call.at_size(heat.size, fabric_.ranks()).count_bytes(), {});
    ranked.insert(ranked.begin(), favourite);
    heat.candidates = best_of_each(ranked);
  }

  template <class Wanted>
  void simulate_those(const Progress& progress, Wanted wanted) {
    std::vector<std::pair<Heat*, std::size_t>> entries;
    std::vector<std::function<Numbers()>> work;
    for (Heat& heat : heats_) {
      for (std::size_t place = 0; place < heat.candidates.size(); ++place) {
        if (!wanted(heat, place)) continue;
        entries.emplace_back(&heat, place);
        work.push_back(simulation_of(job(heat, place)));
      }
    }
    const std::vector<Numbers> results = run_isolated(work, progress);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto [heat, place] = entries[i];
      heat->outcomes[place] = outcome_of(job(*heat, place), results[i]);
      if (!is_bound_to_its_choice() && heat->outcomes[place].time < heat->outcomes[heat->winner].time)
        heat->winner = place;
    }
  }

  static Outcome simulate(const Job& job, bool with_timeline) {
    const std::function<Numbers()> work = simulation_of(job, with_timeline);
    return outcome_of(job, run_isolated({&work, 1}).front());
  }

  [[nodiscard]] Explanation explain(const Heat& heat, const Job& won) const {
    Job empty = won;
    empty.slicing.total_bytes = 0;
    Explanation explanation{.latency = simulate(empty, false).time,
                            .links = busiest_links(won, fabric_),
                            .lower_bound = heat.bound,
                            .bound_cause = bound_.cause()};
    for (std::size_t place = 0; place < heat.candidates.size(); ++place) {
      auto& contender = explanation.contenders.emplace_back(
          Explanation::Contender{heat.candidates[place].choice, heat.candidates[place].estimate});
      if (heat.outcomes.contains(place)) contender.simulated = heat.outcomes.at(place).time;
    }
    std::ranges::stable_sort(explanation.contenders, {}, [](const Explanation::Contender& contender) {
      return std::pair(!contender.simulated, contender.simulated.value_or(contender.estimate));
    });
    return explanation;
  }

  const Fabric& fabric_;
  Question question_;
  std::unique_ptr<Chooser> chooser_;
  LowerBound bound_;
  std::vector<Heat> heats_;
};

/// Each contest's winner, chosen as if it were alone, all at once.
std::vector<Seconds> times_together(const Fabric& fabric, const Question& question,
                                    const std::vector<std::pair<const Contest*, std::size_t>>& entries,
                                    const TokenJob* tokens = nullptr) {
  std::vector<std::pair<const Schedule*, int>> schedules;
  for (const auto& [contest, index] : entries)
    schedules.emplace_back(&contest->schedule(index), contest->winner(index).slicing.channels);
  std::vector<TaskGraph> graphs = build_task_graphs(schedules, fabric, question.detail);
  if (question.library != Library::tutti) std::ranges::for_each(graphs, split_crews);
  std::vector<Job> jobs;
  for (const auto& [contest, index] : entries) {
    const Candidate& winner = contest->winner(index);
    jobs.push_back({&graphs[jobs.size()], &fabric.topology().costs_of(question.library), winner.choice.protocol,
                    winner.slicing, winner.style});
  }
  return simulate_together(jobs, tokens);
}

std::deque<Contest> run_neighbours(const Fabric& fabric, const Question& question) {
  if (question.neighbours.size() >= Player::max_players) {
    throw InputError("at most {} collectives can run at once", Player::max_players);
  }
  std::deque<Contest> contests;
  for (const Neighbour& neighbour : question.neighbours) {
    Call call = question.call;
    call.collective = neighbour.collective;
    const Question alone{
        .call = call, .sizes = {neighbour.size}, .detail = question.detail, .library = question.library};
    contests.emplace_back(fabric, alone).run({});
  }
  return contests;
}

}  // namespace

std::function<Prediction(Bytes size)> predictor_for(const Fabric& fabric, const Question& question) {
  return [contest = std::make_shared<Contest>(fabric, question)](Bytes size) {
    contest->restart({size});
    contest->run({});
    return contest->prediction(0);
  };
}

std::vector<Seconds> times_beside(const TokenJob& tokens, const std::vector<Neighbour>& neighbours, Detail detail) {
  const Fabric& fabric = *tokens.fabric;
  const Question question{.call = {.type = DataType::bf16},
                          .sizes = {},
                          .detail = detail,
                          .neighbours = neighbours,
                          .library = fabric.topology().default_library()};
  const std::deque<Contest> contests = run_neighbours(fabric, question);
  std::vector<std::pair<const Contest*, std::size_t>> entries;
  entries.reserve(contests.size());
  for (const Contest& contest : contests) entries.emplace_back(&contest, 0);
  std::vector<Seconds> times = times_together(fabric, question, entries, &tokens);
  std::rotate(times.begin(), times.end() - 1, times.end());
  return times;
}

std::vector<Prediction> predict(const Fabric& fabric, const Question& question, const Progress& progress) {
  const std::deque<Contest> neighbours = run_neighbours(fabric, question);
  Contest contest(fabric, question);
  contest.run(progress);
  std::vector<std::pair<const Contest*, std::size_t>> entries = {{&contest, 0}};
  for (const Contest& neighbour : neighbours) entries.emplace_back(&neighbour, 0);

  std::vector<Prediction> predictions;
  for (std::size_t index = 0; index < question.sizes.size(); ++index) {
    Prediction& prediction = predictions.emplace_back(contest.prediction(index));
    if (neighbours.empty()) continue;
    entries.front().second = index;
    const std::vector<Seconds> times = times_together(fabric, question, entries);
    prediction.time = times.front();
    prediction.neighbour_times.assign(times.begin() + 1, times.end());
    if (progress) progress("shared runs", index + 1, question.sizes.size());
  }
  return predictions;
}

}  // namespace tutti
