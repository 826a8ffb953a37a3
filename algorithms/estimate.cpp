#include "algorithms/estimate.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/pace.hpp"

namespace tutti {
namespace {

using Task = TaskGraph::Task;
using Worker = TaskGraph::Worker;

/// Follows one slice through the graph. Tasks at the same place in their programs are taken to run at once.
class CriticalPath {
 public:
  CriticalPath(const Job& job, const ResourceTimes& busy)
      : job_(job),
        graph_(*job.graph),
        busy_(busy),
        progress_(graph_.workers.size()),
        fifos_(graph_.connections.size()),
        loops_(graph_) {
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

  [[nodiscard]] Seconds length() const { return length_ + loops_.skipped_time(busy_); }
  /// The least time between two slices that the workers and their FIFOs allow.
  [[nodiscard]] Seconds period() const { return period_ + loops_.skipped_time(busy_); }

 private:
  struct Progress {
    int turn = 0;
    int piece = 0;
    std::optional<std::uint32_t> lag;
    Seconds free_at{};
    Seconds occupied{};
    Seconds began{};
    Bandwidth copy_rate = {};  // In the present task.
  };
  struct Fifo {
    std::vector<Seconds> arrivals;
    std::size_t taken = 0;
    Seconds sent{};
    Seconds occupied{};
  };

  bool run_turn(int id) {
    const Worker& worker = graph_.workers[id];
    Playhead& playhead = playheads_[id];
    Progress& progress = progress_[id];
    const Task& task = worker.tasks[playhead.index()];
    Seconds start = std::max(progress.free_at, worker.delay);
    for (const int connection : task.receives) {
      const Fifo& fifo = fifos_[connection];
      if (fifo.taken == fifo.arrivals.size()) return false;
      start = std::max(start, fifo.arrivals[fifo.taken]);
    }
    for (const int connection : task.receives) take(fifos_[connection]);

    const int pieces = job_.style.pieces;
    const double bytes = job_.slice_bytes(0, 0, 0) / pieces;
    const auto busy = [&](int resource) { return busy_.of(task.phase, resource) / pieces; };
    const auto transfer_on = [&](const TaskGraph::Connection& connection) {
      const int batch = job_.pieces_in_message(connection);
      Seconds transfer{};
      for (const TaskGraph::Crossing& crossing : connection.crossings) {
        const double wire_bytes = job_.wire_bytes(connection, crossing.resource, bytes * task.parts * batch);
        transfer = std::max({transfer, batch * busy(crossing.resource),
                             crossing.limit.time_for(wire_bytes * crossing.members * job_.copies())});
      }
      return transfer;
    };
    const Seconds copy_start = start + job_.latency_of(worker, task);
    const double traffic = bytes * playhead.wave().lanes * job_.traffic_factor(playhead.wave(), task);
    Seconds end = start;
    if (!worker.is_switch()) {
      if (progress.turn == 0 && progress.piece == 0) progress.copy_rate = job_.copy_rate(worker, playhead.index());
      const Seconds copy = progress.copy_rate.time_for(traffic);
      end = copy_start + std::max(copy, busy(worker.memory));
    }
    for (const TaskGraph::Send& send : task.sends) {
      const TaskGraph::Connection& connection = graph_.connections[send.connection];
      if (connection.holds_sender) end = std::max(end, copy_start + transfer_on(connection));
    }
    ++progress.piece;
    for (const TaskGraph::Send& send : task.sends) {
      const TaskGraph::Connection& connection = graph_.connections[send.connection];
      const int batch = job_.pieces_in_message(connection);
      if (progress.piece % batch != 0) continue;
      Fifo& fifo = fifos_[send.connection];
      const Seconds transfer = connection.holds_sender ? Seconds{} : transfer_on(connection);
      const Seconds delay = job_.delay_of(connection, bytes * task.parts * batch);
      fifo.sent = std::max(end, fifo.sent) + transfer;
      fifo.arrivals.insert(fifo.arrivals.end(), batch, fifo.sent + delay);
      // A slot is in use until the receiver has copied it and its credit has come back.
      fifo.occupied += batch * (2 * (end - start) + transfer + delay + connection.latency);
      period_ = std::max(period_, fifo.occupied / job_.slots_of(connection));
      runnable_.push_back(connection.to);
    }

    // The next slice can fill the wait before a change of lag, but not a wait between tasks of one lag.
    const Seconds free_at = end + (progress.piece == pieces && !worker.is_switch() ? job_.aftermath() : Seconds{});
    progress.occupied += free_at - (progress.lag == playhead.wave().lag ? progress.free_at : start);
    if (!progress.lag && job_.style.calls_overlap) progress.began = start - worker.delay;
    progress.lag = playhead.wave().lag;
    progress.free_at = free_at;
    period_ = std::max(period_, progress.occupied);
    length_ = std::max(length_, end - progress.began);
    if (progress.piece < pieces) return true;
    progress.piece = 0;
    loops_.record(id, playhead.index(), ++progress.turn, end);
    if (progress.turn == task.played) {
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
  const ResourceTimes& busy_;
  std::vector<Playhead> playheads_;
  std::vector<Progress> progress_;
  std::vector<Fifo> fifos_;
  LoopPaces loops_;
  std::vector<int> runnable_;
  Seconds length_{};
  Seconds period_{};
};

}  // namespace

Seconds estimate(const Job& job) {
  const ResourceTimes busy(job);
  const CriticalPath path(job, busy);
  const Seconds busiest = busy.busiest_in_slice();
  const Seconds first = std::max({path.length(), busiest, job.style.calls_overlap ? credit_pace(job) : Seconds{}});
  return job.launch() + first + (job.slicing.slices - 1) * std::max(path.period(), busiest);
}

}  // namespace tutti
