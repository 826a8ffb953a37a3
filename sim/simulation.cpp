#include "sim/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "models/error.hpp"
#include "sim/flow_network.hpp"

// A worker's task waits for a message on each connection that it receives from and a free slot on each that it
// sends to. After the protocol's step latency it copies, as a flow through its GPU's memory at no more than a
// thread block's rate. Each send is a flow along its route, which starts with the copy, or after it where a NIC
// must fetch the data. It arrives a latency after both have ended, and its slot is free again a latency after
// the receiver's copy.
namespace tutti {
namespace {

constexpr double max_operations = 1e7;
constexpr std::uint32_t warm_up_slices = 4;
constexpr double steady_tolerance = 0.002;

class Player {
 public:
  Player(const Job& job, FlowNetwork& network)
      : job_(job), graph_(*job.graph), costs_(job.costs->of(job.protocol)), network_(network) {
    for (const TaskGraph::Resource& resource : graph_.resources) network.add_link(resource.capacity);
    for (const TaskGraph::Connection& connection : graph_.connections) {  // Path i is that of connection i.
      network.add_path(connection.resources, connection.members, std::nullopt);
    }
    for (const TaskGraph::Worker& worker : graph_.workers) {
      const Bandwidth limit = costs_.block_bandwidth * (worker.members * job.copies());
      copy_paths_.push_back(network.add_path(std::span(&worker.memory, 1), worker.members, limit));
    }
  }

  /// Plays the first `slices` slices from idle.
  Outcome play(std::uint32_t slices) {
    const Seconds start = network_.now();
    fifos_.assign(graph_.connections.size(), {});
    for (Fifo& fifo : fifos_) fifo.free_slots.assign(fifo_slots(job_.protocol), start);
    workers_.clear();
    for (const TaskGraph::Worker& worker : graph_.workers) {
      workers_.push_back({Playhead(worker.waves.data(), worker.waves.size(), slices)});
    }
    for (int worker = 0; worker < std::ssize(workers_); ++worker) start_when_ready(worker);
    network_.run([this](FlowNetwork::Token token) { handle(token); });

    if (!std::ranges::all_of(workers_, [](const WorkerState& worker) { return worker.playhead.done(); })) {
      throw std::logic_error("the schedule deadlocked");
    }
    Outcome outcome{job_.costs->launch(static_cast<int>(job_.slicing.channels)) + network_.now() - start, {}};
    for (const Fifo& fifo : fifos_) outcome.delivered.push_back(fifo.delivered);
    return outcome;
  }

 private:
  enum Event : std::uint8_t { copy_starts, copy_ends, flow_ends, event_kinds };

  struct WorkerState {
    Playhead playhead;
    int turn = 0;
    bool busy = false;
  };

  struct Fifo {
    std::deque<Seconds> free_slots;  // When the sender learns of each.
    std::deque<double> unsent;       // Payloads; the first one's flow is under way.
    int written = 0;                 // Messages whose copy has ended, and that have not yet arrived.
    int carried = 0;                 // Messages whose flow has ended, likewise.
    std::deque<Seconds> arrivals;
    double delivered = 0;
  };

  static FlowNetwork::Token token(Event event, int index) { return FlowNetwork::Token{event_kinds} * index + event; }

  void handle(FlowNetwork::Token token) {
    const auto index = static_cast<int>(token / event_kinds);
    switch (token % event_kinds) {
      case copy_starts:
        return start_copy(index);
      case copy_ends:
        return end_copy(index);
      default:
        return end_flow(index);
    }
  }

  [[nodiscard]] const TaskGraph::Task& task_of(int worker) const {
    return graph_.workers[worker].tasks[workers_[worker].playhead.index()];
  }

  [[nodiscard]] double slice_bytes(int worker, int block) const {
    return job_.slice_bytes(block, graph_.workers[worker].channel, workers_[worker].playhead.slice());
  }

  void start_when_ready(int worker) {
    if (workers_[worker].busy || workers_[worker].playhead.done()) return;
    const TaskGraph::Task& task = task_of(worker);
    Seconds ready = network_.now();
    const auto awaits = [&ready](const std::deque<Seconds>& times) {
      if (!times.empty()) ready = std::max(ready, times.front());
      return times.empty();
    };
    for (const int connection : task.receives) {
      if (awaits(fifos_[connection].arrivals)) return;
    }
    for (const TaskGraph::Send& send : task.sends) {
      if (awaits(fifos_[send.connection].free_slots)) return;
    }
    for (const int connection : task.receives) fifos_[connection].arrivals.pop_front();
    for (const TaskGraph::Send& send : task.sends) fifos_[send.connection].free_slots.pop_front();
    workers_[worker].busy = true;
    network_.set_timer(ready + costs_.step_latency, token(copy_starts, worker));
  }

  void start_copy(int worker) {
    const TaskGraph::Task& task = task_of(worker);
    double bytes = 0;
    for (const int block : task.lane_blocks) bytes += slice_bytes(worker, block);
    bytes *= task.traffic_factor(job_.protocol) * graph_.workers[worker].members * job_.copies();
    network_.start_flow(copy_paths_[worker], bytes, token(copy_ends, worker));
    queue_sends(worker, false);
  }

  void queue_sends(int worker, bool staged) {
    for (const TaskGraph::Send& send : task_of(worker).sends) {
      if (graph_.connections[send.connection].staged != staged) continue;
      Fifo& fifo = fifos_[send.connection];
      fifo.unsent.push_back(slice_bytes(worker, send.block));
      if (fifo.unsent.size() == 1) start_flow(send.connection);
    }
  }

  void start_flow(int connection) {
    const double members = graph_.connections[connection].members * job_.copies();
    network_.start_flow(connection, fifos_[connection].unsent.front() * members * wire_factor(job_.protocol),
                        token(flow_ends, connection));
  }

  void end_flow(int connection) {
    Fifo& fifo = fifos_[connection];
    fifo.delivered += fifo.unsent.front();
    fifo.unsent.pop_front();
    if (!fifo.unsent.empty()) start_flow(connection);
    ++fifo.carried;
    deliver(connection);
  }

  void deliver(int connection) {
    Fifo& fifo = fifos_[connection];
    if (fifo.written == 0 || fifo.carried == 0) return;
    --fifo.written;
    --fifo.carried;
    fifo.arrivals.push_back(network_.now() + graph_.connections[connection].latency);
    start_when_ready(graph_.connections[connection].to);
  }

  void end_copy(int worker) {
    const TaskGraph::Task& task = task_of(worker);
    queue_sends(worker, true);
    for (const TaskGraph::Send& send : task.sends) {
      ++fifos_[send.connection].written;
      deliver(send.connection);
    }
    for (const int connection : task.receives) {
      fifos_[connection].free_slots.push_back(network_.now() + graph_.connections[connection].latency);
      start_when_ready(graph_.connections[connection].from);
    }
    WorkerState& state = workers_[worker];
    if (++state.turn == task.repeats) {
      state.turn = 0;
      state.playhead.advance();
    }
    state.busy = false;
    start_when_ready(worker);
  }

  const Job& job_;
  const TaskGraph& graph_;
  const ProtocolCosts& costs_;
  FlowNetwork& network_;
  std::vector<int> copy_paths_;
  std::vector<WorkerState> workers_;
  std::vector<Fifo> fifos_;
};

/// Enough to fill the deepest pipeline.
std::uint32_t first_sample(const Job& job) {
  std::uint32_t lag = 0;
  for (const TaskGraph::Worker& worker : job.graph->workers) {
    for (const Wave& wave : worker.waves) lag = std::max(lag, wave.lag);
  }
  return warm_up_slices + lag;
}

/// Plays ever more slices until each further one adds the same time, then adds that for the rest.
Outcome play_to_steady_state(const Job& job, Player& player) {
  const std::uint32_t slices = job.slicing.slices;
  const Seconds busiest = busiest_resource_time(job);
  std::uint32_t sample = first_sample(job);
  if (slices <= 8 * sample) return player.play(slices);

  Seconds time = player.play(sample).time;
  for (Seconds last_period{}; 4 * sample <= slices;) {
    const Seconds longer = player.play(2 * sample).time;
    const Seconds period = (longer - time) / sample;
    sample *= 2;
    time = longer;
    const bool settled = abs(period - last_period) <= steady_tolerance * period;
    // A period that the busiest resource cannot sustain means that FIFOs are still filling.
    if (settled && period >= (1 - steady_tolerance) * busiest) {
      return {time + (slices - sample) * std::max(period, busiest), {}};
    }
    last_period = period;
  }
  return player.play(slices);
}

}  // namespace

void check_affordable(const Job& job) {
  const bool exact = job.graph->detail == Detail::exact;
  const double slices = exact ? job.slicing.slices : std::min(job.slicing.slices, 8 * first_sample(job));
  if (const double flows = job.graph->operations() * slices; flows > max_operations) {
    throw InputError("this needs {:.0f} million flows, and the limit is {:.0f} million; {}", flows / 1e6,
                     max_operations / 1e6,
                     exact ? "leave out --exact" : "equally filled nodes and NVLink domains need far fewer");
  }
}

Outcome simulate(const Job& job) {
  const auto network = make_flow_network(std::max<Seconds>(estimate(job), Microseconds(1)));
  Player player(job, *network);
  return job.graph->detail == Detail::exact ? player.play(job.slicing.slices) : play_to_steady_state(job, player);
}

}  // namespace tutti
