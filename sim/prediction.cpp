#include "sim/prediction.hpp"

#include <algorithm>

#include "sim/simulation.hpp"

namespace tutti {
namespace {

constexpr double shortlist_margin = 2;
constexpr std::size_t shortlist_length = 4;

/// The best channel count of each algorithm and protocol that is within the estimate's error of the first.
std::vector<Candidate> shortlist(const std::vector<Candidate>& ranked) {
  std::vector<Candidate> kept;
  for (const Candidate& candidate : ranked) {
    if (kept.size() == shortlist_length || candidate.estimate > shortlist_margin * ranked.front().estimate) break;
    const bool is_new = std::ranges::none_of(kept, [&](const Candidate& other) {
      return other.choice.algorithm == candidate.choice.algorithm && other.choice.protocol == candidate.choice.protocol;
    });
    if (is_new) kept.push_back(candidate);
  }
  return kept;
}

struct Trial {
  std::size_t size_index = 0;
  Choice choice;
  Job job;
};

Numbers run_trial(const Job& job) {
  Outcome outcome = simulate(job);
  outcome.delivered.push_back(outcome.time.count());
  return outcome.delivered;
}

Prediction read_trial(const Trial& trial, Bytes size, const Numbers& numbers) {
  Prediction prediction{size, Seconds(numbers.back()), trial.choice, {}};
  const TaskGraph& graph = *trial.job.graph;
  for (std::size_t i = 0; graph.detail == Detail::exact && i < graph.connections.size(); ++i) {
    const TaskGraph::Connection& connection = graph.connections[i];
    prediction.traffic[{graph.workers[connection.from].rank, graph.workers[connection.to].rank}] +=
        static_cast<Bytes>(numbers[i]);
  }
  return prediction;
}

}  // namespace

std::vector<Prediction> predict(const Fabric& fabric, const Question& question, const Progress& progress) {
  Selector selector(fabric, question.call.collective, question.call.root, question.constraints);
  std::vector<Trial> trials;
  std::vector<std::function<Numbers()>> work;
  for (std::size_t i = 0; i < question.sizes.size(); ++i) {
    const Call call = question.call.at_size(question.sizes[i], fabric.ranks());
    for (const Candidate& candidate : shortlist(selector.candidates(call.count_bytes()))) {
      const Job job = selector.job(candidate, question.detail);
      check_affordable(job);
      trials.push_back({i, candidate.choice, job});
      work.emplace_back([job] { return run_trial(job); });
    }
  }

  const std::vector<Numbers> results = run_isolated(work, progress);
  std::vector<Prediction> best;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    Prediction prediction = read_trial(trials[i], question.sizes[trials[i].size_index], results[i]);
    if (best.size() == trials[i].size_index) {
      best.push_back(std::move(prediction));
    } else if (prediction.time < best.back().time) {
      best.back() = std::move(prediction);
    }
  }
  return best;
}

}  // namespace tutti
