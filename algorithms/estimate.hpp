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
  /// The length of one slice, for one member.
  [[nodiscard]] double slice_bytes(int block, int channel, std::uint32_t slice) const;
};

/// The time that the busiest resource needs for one slice. No run can do a slice faster, on average.
Seconds busiest_resource_time(const Job& job);

/// From the critical path of one slice, and the slower of the pipeline and the busiest resource for the rest.
Seconds estimate(const Job& job);

}  // namespace tutti
