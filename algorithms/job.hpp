#pragma once

#include "algorithms/task_graph.hpp"
#include "models/topology.hpp"

namespace tutti {

/// A task graph with everything else that its time depends on.
struct Job {
  const TaskGraph* graph = nullptr;
  const LibraryCosts* costs = nullptr;
  Protocol protocol = Protocol::simple;
  Slicing slicing{};

  /// A folded graph may be reused for any multiple of its channels.
  [[nodiscard]] double copies() const { return static_cast<double>(slicing.channels) / graph->channels; }
  /// From when a task may start to when its data begins to move.
  [[nodiscard]] Seconds latency_of(const TaskGraph::Worker& worker, const TaskGraph::Task& task) const {
    if (worker.is_switch()) return {};
    return costs->of(protocol).step_latency + task.peer_ports * costs->of(protocol).peer_latency;
  }
  /// The length of one slice, for one member.
  [[nodiscard]] double slice_bytes(int block, int channel, std::uint32_t slice) const;
};

/// How long the resources need for a job, if nothing else holds them up.
class ResourceTimes {
 public:
  explicit ResourceTimes(const Job& job);

  /// For one turn of the task at `index` in every worker's program.
  [[nodiscard]] Seconds of(std::size_t index, int resource) const { return by_task_[index * resources_ + resource]; }
  [[nodiscard]] Seconds busiest_in_turn(std::size_t index) const;
  [[nodiscard]] Seconds in_slice(int resource) const { return in_slice_[resource]; }
  /// No run can do a slice faster than this, on average.
  [[nodiscard]] Seconds busiest_in_slice() const { return busiest_in_slice_; }

 private:
  std::size_t resources_;
  std::vector<Seconds> by_task_;
  std::vector<Seconds> in_slice_;
  Seconds busiest_in_slice_{};
};

}  // namespace tutti
