#include "algorithms/estimate.hpp"

#include <algorithm>
#include <numeric>

namespace tutti {
namespace {

using Task = TaskGraph::Task;
using Worker = TaskGraph::Worker;

/// Calls visit(task index, resource, wire bytes) for all that one turn of each task puts on a resource.
template <class Visit>
void for_each_load(const Job& job, Visit visit) {
  const double bytes = job.slice_bytes(0, 0, 0) * job.copies();
  for (const Worker& worker : job.graph->workers) {
    for (std::size_t index = 0; index < worker.tasks.size(); ++index) {
      const Task& task = worker.tasks[index];
      const double lanes = worker.waves[index].lanes;
      visit(index, task, worker.memory, bytes * worker.members * lanes * task.traffic_factor(job.protocol));
      for (const TaskGraph::Send& send : task.sends) {
        const TaskGraph::Connection& connection = job.graph->connections[send.connection];
        for (const int resource : connection.resources) {
          visit(index, task, resource, bytes * connection.members * wire_factor(job.protocol));
        }
      }
    }
  }
}

/// Follows one slice through the graph. Tasks at the same place in their programs are taken to run at once.
class CriticalPath {
 public:
  explicit CriticalPath(const Job& job)
      : job_(job),
        graph_(*job.graph),
        costs_(job.costs->of(job.protocol)),
        progress_(graph_.workers.size()),
        fifos_(graph_.connections.size()) {
    for_each_load(job, [&](std::size_t index, const Task&, int resource, double bytes) {
      if (index >= busy_.size()) busy_.resize(index + 1, std::vector<Seconds>(graph_.resources.size()));
      busy_[index][resource] += graph_.resources[resource].capacity.time_for(bytes);
    });
    for (const Worker& worker : graph_.workers) playheads_.emplace_back(worker.waves.data(), worker.waves.size(), 1);

    runnable_.resize(graph_.workers.size());
    std::iota(runnable_.begin(), runnable_.end(), 0);
    while (!runnable_.empty()) {
      const int worker = runnable_.back();
      runnable_.pop_back();
      while (!playheads_[worker].done() && run_turn(worker)) {
      }
    }
  }

  [[nodiscard]] Seconds length() const { return length_; }
  /// The least time between two slices that the workers and their FIFOs allow.
  [[nodiscard]] Seconds period() const { return period_; }

 private:
  struct Progress {
    int turn = 0;
    std::optional<std::uint32_t> lag;
    Seconds free_at{};
    Seconds occupied{};
  };
  struct Fifo {
    std::vector<Seconds> arrivals;
    std::size_t taken = 0;
    Seconds occupied{};
  };

  bool run_turn(int id) {
    const Worker& worker = graph_.workers[id];
    Playhead& playhead = playheads_[id];
    Progress& progress = progress_[id];
    const Task& task = worker.tasks[playhead.index()];
    Seconds start = progress.free_at;
    for (const int connection : task.receives) {
      const Fifo& fifo = fifos_[connection];
      if (fifo.taken == fifo.arrivals.size()) return false;
      start = std::max(start, fifo.arrivals[fifo.taken]);
    }
    for (const int connection : task.receives) take(fifos_[connection]);

    const std::vector<Seconds>& busy = busy_[playhead.index()];
    const double traffic = job_.slice_bytes(0, 0, 0) * playhead.wave().lanes * task.traffic_factor(job_.protocol);
    const Seconds copy_start = start + costs_.step_latency;
    const Seconds end = copy_start + std::max(costs_.block_bandwidth.time_for(traffic), busy[worker.memory]);
    for (const TaskGraph::Send& send : task.sends) {
      const TaskGraph::Connection& connection = graph_.connections[send.connection];
      Seconds transfer{};
      for (const int resource : connection.resources) transfer = std::max(transfer, busy[resource]);
      const Seconds arrival =
          (connection.staged ? end + transfer : std::max(end, copy_start + transfer)) + connection.latency;
      Fifo& fifo = fifos_[send.connection];
      fifo.arrivals.push_back(arrival);
      // A slot is in use until the receiver has copied it and its credit has come back.
      fifo.occupied += (arrival - start) + (end - start) + connection.latency;
      period_ = std::max(period_, fifo.occupied / fifo_slots(job_.protocol));
      runnable_.push_back(connection.to);
    }

    // The next slice can fill the wait before a change of lag, but not a wait between tasks of one lag.
    progress.occupied += end - (progress.lag == playhead.wave().lag ? progress.free_at : start);
    progress.lag = playhead.wave().lag;
    progress.free_at = end;
    period_ = std::max(period_, progress.occupied);
    length_ = std::max(length_, end);
    if (++progress.turn == task.repeats) {
      progress.turn = 0;
      playhead.advance();
    }
    return true;
  }

  static void take(Fifo& fifo) {
    if (++fifo.taken < fifo.arrivals.size()) return;
    fifo.arrivals.clear();
    fifo.taken = 0;
  }

  const Job& job_;
  const TaskGraph& graph_;
  const ProtocolCosts& costs_;
  std::vector<std::vector<Seconds>> busy_;  // By task index and resource.
  std::vector<Playhead> playheads_;
  std::vector<Progress> progress_;
  std::vector<Fifo> fifos_;
  std::vector<int> runnable_;
  Seconds length_{};
  Seconds period_{};
};

}  // namespace

double Job::slice_bytes(int block, int channel, std::uint32_t slice) const {
  if (graph->detail == Detail::exact) return slicing.bytes_at(block, slicing.offset_in_block(channel, slice));
  return static_cast<double>(slicing.total_bytes) / graph->blocks / slicing.channels / slicing.slices;
}

Seconds busiest_resource_time(const Job& job) {
  std::vector<Seconds> busy(job.graph->resources.size());
  for_each_load(job, [&](std::size_t, const Task& task, int resource, double bytes) {
    busy[resource] += job.graph->resources[resource].capacity.time_for(bytes * task.repeats);
  });
  return std::ranges::max(busy);
}

Seconds estimate(const Job& job) {
  const CriticalPath path(job);
  const Seconds busiest = busiest_resource_time(job);
  return job.costs->launch(static_cast<int>(job.slicing.channels)) + std::max(path.length(), busiest) +
         (job.slicing.slices - 1) * std::max(path.period(), busiest);
}

}  // namespace tutti
