#include "algorithms/pace.hpp"

#include <algorithm>

namespace tutti {

Pace::Pace(const TaskGraph& graph, int last, int window)
    : graph_(&graph), first_(last - 2 * window), window_(window), marks_(graph.workers.size()) {}

void Pace::record(int worker, int repetition, Seconds time) {
  const int since = repetition - first_;
  if (since >= 0 && since <= 2 * window_ && since % window_ == 0) marks_[worker].at(since / window_) = time;
}

Seconds Pace::period() const {
  Seconds slowest{};
  Seconds total{};
  double members = 0;
  for (std::size_t worker = 0; worker < marks_.size(); ++worker) {
    const auto& [start, middle, end] = marks_[worker];
    if (end == Seconds{}) continue;  // It has no such loop.
    slowest = std::max(slowest, std::min(middle - start, end - middle));
    total += graph_->workers[worker].members * (end - start) / 2;
    members += graph_->workers[worker].members;
  }
  return std::max(slowest, total / std::max(members, 1.0)) / window_;
}

LoopPaces::LoopPaces(const TaskGraph& graph) {
  for (const TaskGraph::Worker& worker : graph.workers) {
    for (std::size_t index = 0; index < worker.tasks.size(); ++index) {
      const TaskGraph::Task& task = worker.tasks[index];
      if (task.played == task.repeats) continue;
      if (!loops_.contains(index)) loops_.emplace(index, Loop{0, Pace(graph, task.played, task.played / 4)});
      int& skipped = loops_.at(index).skipped;
      skipped = std::max(skipped, task.repeats - task.played);
    }
  }
}

void LoopPaces::record(int worker, std::size_t task, int turn, Seconds time) {
  if (const auto loop = loops_.find(task); loop != loops_.end()) loop->second.pace.record(worker, turn, time);
}

Seconds LoopPaces::skipped_time(const ResourceTimes& busy) const {
  Seconds time{};
  for (const auto& [index, loop] : loops_) {
    time += loop.skipped * std::max(loop.pace.period(), busy.busiest_in_turn(index));
  }
  return time;
}

}  // namespace tutti
