#pragma once

#include <span>
#include <vector>

#include "algorithms/token_job.hpp"
#include "sim/isolation.hpp"
#include "sim/player.hpp"

namespace tutti {

struct Outcome {
  Seconds time{};
  Seconds extrapolated{};  ///< The part of it that was not played.
  /// For each connection of the graph, the payload that its flows delivered.
  std::vector<double> delivered;
  std::vector<Span> timeline;
};

/// What simulating the job costs.
double flows_to_play(const Job& job);

/// Work for run_isolated(). A folded job plays until its pace is steady, and extrapolates the rest.
/// Throws InputError at once if it would take more than about a minute.
std::function<Numbers()> simulation_of(const Job& job, bool with_timeline = false);
Outcome outcome_of(const Job& job, const Numbers& numbers);

/// The times of jobs that start at once and share a fabric. Their graphs must come from build_task_graphs().
/// With `tokens`, its time comes last.
std::vector<Seconds> simulate_together(std::span<const Job> jobs, const TokenJob* tokens = nullptr);

}  // namespace tutti
