#include "algorithms/job.hpp"

#include <algorithm>

namespace tutti {

double Job::slice_bytes(int block, int channel, std::uint32_t slice) const {
  if (graph->detail == Detail::exact) return slicing.bytes_at(block, slicing.offset_in_block(channel, slice));
  return static_cast<double>(slicing.total_bytes) / graph->blocks / slicing.channels / slicing.slices;
}

ResourceTimes::ResourceTimes(const Job& job) : resources_(job.graph->resources.size()), in_slice_(resources_) {
  const TaskGraph& graph = *job.graph;
  const double bytes = job.slice_bytes(0, 0, 0) * job.copies();
  for (const TaskGraph::Worker& worker : graph.workers) {
    by_task_.resize(std::max(by_task_.size(), worker.tasks.size() * resources_));
    for (std::size_t index = 0; index < worker.tasks.size(); ++index) {
      const TaskGraph::Task& task = worker.tasks[index];
      const auto load = [&](int resource, double factor) {
        const Seconds time = graph.resources[resource].capacity.time_for(bytes * factor);
        by_task_[index * resources_ + resource] += time;
        in_slice_[resource] += task.repeats * time;
      };
      if (!worker.is_switch())
        load(worker.memory, worker.members * worker.waves[index].lanes * task.traffic_factor(job.protocol));
      for (const TaskGraph::Send& send : task.sends) {
        for (const TaskGraph::Crossing& crossing : graph.connections[send.connection].crossings) {
          load(crossing.resource,
               crossing.members * task.wire_factor(job.protocol) * static_cast<double>(send.blocks.size()));
        }
      }
    }
  }
  busiest_in_slice_ = std::ranges::max(in_slice_);
}

Seconds ResourceTimes::busiest_in_turn(std::size_t index) const {
  return std::ranges::max(std::span(by_task_).subspan(index * resources_, resources_));
}

}  // namespace tutti
