#pragma once

#include "algorithms/style.hpp"
#include "algorithms/task_graph.hpp"
#include "models/topology.hpp"

namespace tutti {

/// A task graph with everything else that its time depends on. The estimate and the simulator share these costs.
struct Job {
  const TaskGraph* graph = nullptr;
  const LibraryCosts* costs = nullptr;
  Protocol protocol = Protocol::simple;
  Slicing slicing{};
  Style style = {};

  /// A folded graph may be reused for any multiple of its channels.
  [[nodiscard]] double copies() const { return static_cast<double>(slicing.channels) / graph->channels; }
  /// The length of one slice, for one member.
  [[nodiscard]] double slice_bytes(int block, int channel, std::uint32_t slice) const;
  [[nodiscard]] const ProtocolCosts& kernel_costs() const { return costs->of(protocol, style.kernel); }
  [[nodiscard]] Seconds launch() const;

  /// From when a piece of a task may start to when its data begins to move.
  [[nodiscard]] Seconds latency_of(const TaskGraph::Worker& worker, const TaskGraph::Task& task) const;
  /// From the end of its last piece to when the worker can go on.
  [[nodiscard]] Seconds aftermath() const;
  /// Of one member's loads and stores in the task at `index`.
  [[nodiscard]] Bandwidth copy_rate(const TaskGraph::Worker& worker, std::size_t index) const;
  /// What each of those bytes takes of the memory, as bytes.
  [[nodiscard]] double memory_weight(const TaskGraph::Worker& worker) const;
  /// What all ranks load and store.
  struct Accesses {
    double bytes;
    double stored;  ///< As a share.
  };
  [[nodiscard]] Accesses accesses() const;
  /// Bytes loaded and stored for each byte of a lane.
  [[nodiscard]] double traffic_factor(const Wave& wave, const TaskGraph::Task& task) const;

  /// Whether the topology's costs of a NIC's proxy thread apply. They were measured with NCCL's and RCCL's.
  [[nodiscard]] bool has_proxy(const TaskGraph::Connection& connection) const {
    return connection.staged && costs->library != Library::tutti;
  }
  /// In pieces. Through a proxy, each end has a FIFO of its own.
  [[nodiscard]] int slots_of(const TaskGraph::Connection& connection) const {
    return style.slots * style.pieces * (has_proxy(connection) ? 2 : 1);
  }
  /// How many pieces the connection carries as one message.
  [[nodiscard]] int pieces_in_message(const TaskGraph::Connection& connection) const {
    return connection.staged && protocol != Protocol::simple ? style.pieces : 1;
  }
  /// What a message takes of a resource, as bytes.
  [[nodiscard]] double wire_bytes(const TaskGraph::Connection& connection, int resource, double payload) const;
  /// From a message's last byte to when its receiver may start.
  [[nodiscard]] Seconds delay_of(const TaskGraph::Connection& connection, double payload) const;
};

/// How long the resources need for a job, if nothing else holds them up.
class ResourceTimes {
 public:
  explicit ResourceTimes(const Job& job);

  /// For one turn of the task with that phase in every worker's program.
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
