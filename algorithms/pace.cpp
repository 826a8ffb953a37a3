#include "algorithms/pace.hpp"

#include <algorithm>

namespace tutti {
namespace {

/// A piece of a task, with nothing else in its way.
Seconds step_alone(const Job& job, const TaskGraph::Worker& worker, std::size_t index, double bytes) {
  if (worker.is_switch()) return {};
  const TaskGraph::Task& task = worker.tasks[index];
  const Wave& wave = worker.waves[index];
  return job.latency_of(worker, task) +
         job.copy_rate(worker, index).time_for(bytes * wave.lanes * job.traffic_factor(wave, task));
}

/// From the end of the sender's step to the start of the receiver's, and the credit's way back.
Seconds there_and_back(const Job& job, const TaskGraph::Connection& connection, double payload) {
  Seconds transfer{};
  for (const TaskGraph::Crossing& crossing : connection.crossings) {
    const double bytes = job.wire_bytes(connection, crossing.resource, payload);
    transfer = std::max(transfer, crossing.limit.time_for(bytes * crossing.members * job.copies()));
  }
  return (connection.staged ? transfer : Seconds{}) + job.delay_of(connection, payload) + connection.latency;
}

}  // namespace

Seconds credit_pace(const Job& job) {
  const TaskGraph& graph = *job.graph;
  const double bytes = job.slice_bytes(0, 0, 0) / job.style.pieces;
  std::vector<Seconds> held(graph.connections.size());  // How long slots are in use, for one piece of each message.
  for (const TaskGraph::Worker& worker : graph.workers) {
    for (std::size_t index = 0; index < worker.tasks.size(); ++index) {
      const TaskGraph::Task& task = worker.tasks[index];
      const Seconds step = step_alone(job, worker, index, bytes);
      for (const int connection : task.receives) held[connection] += task.repeats * step;
      for (const TaskGraph::Send& send : task.sends) {
        const TaskGraph::Connection& connection = graph.connections[send.connection];
        const double payload =
            bytes * task.parts * static_cast<double>(send.blocks.size()) * job.pieces_in_message(connection);
        held[send.connection] += task.repeats * (step + there_and_back(job, connection, payload));
      }
    }
  }
  Seconds pace{};
  for (std::size_t id = 0; id < held.size(); ++id) {
    pace = std::max(pace, held[id] * job.style.pieces / job.slots_of(graph.connections[id]));
  }
  return pace;
}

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
