#include "sim/simulation.hpp"

#include <algorithm>
#include <deque>

#include "algorithms/pace.hpp"
#include "models/error.hpp"
#include "sim/flow_network.hpp"

// A worker's task waits for a message on each connection that it receives from and a free slot on each that it
// sends to. After the protocol's step latency it copies, as a flow through its GPU's memory at no more than a
// thread block's rate. Each send is a flow on every link of its route, which starts with the copy, or after it
// where a NIC must fetch the data. It arrives a latency after they have all ended, and its slot is free again a
// latency after the receiver's copy.
//
// Each link is shared on its own, as between switches with buffers. Tying a route's links into one flow would
// join all flows into one problem, which SimGrid solves anew at every event.
namespace tutti {
namespace {

constexpr double max_flows = 5e6;
/// Beyond this many flows, slices are extrapolated.
constexpr double flow_budget = 6'000;

/// How many slices of a job to play, and over how many of them to measure their pace.
struct Sample {
  std::uint32_t slices = 0;
  int window = 1;
};

Sample sample_of(const Job& job) {
  if (job.graph->detail == Detail::exact) return {job.slicing.slices};
  std::uint32_t lag = 0;
  int longest_loop = 0;
  for (const TaskGraph::Worker& worker : job.graph->workers) {
    for (const Wave& wave : worker.waves) lag = std::max(lag, wave.lag);
    for (const TaskGraph::Task& task : worker.tasks) longest_loop = std::max(longest_loop, task.played);
  }
  // Messages leave a FIFO in bursts, and a window holds whole ones. A long loop has many in every slice.
  const auto burst = static_cast<int>(longest_loop >= shortest_loop ? 1 : fifo_slots(job.protocol));
  const int window = burst * std::max(1, static_cast<int>(flow_budget / job.graph->operations() / 4 / burst));
  const int warm_up = longest_loop >= shortest_loop ? window : 2 * window;
  return {std::min(job.slicing.slices, lag + warm_up + 2 * window), window};
}

class Player {
 public:
  Player(const Job& job, FlowNetwork& network)
      : job_(job),
        graph_(*job.graph),
        costs_(job.costs->of(job.protocol)),
        network_(network),
        sample_(sample_of(job)),
        slices_(graph_, static_cast<int>(sample_.slices), sample_.window),
        loops_(graph_) {
    for (const TaskGraph::Resource& resource : graph_.resources) network.add_link(resource.capacity);
    for (const TaskGraph::Connection& connection : graph_.connections) {
      fifos_.push_back({.first_lane = static_cast<int>(lanes_.size())});
      fifos_.back().free_slots.resize(fifo_slots(job.protocol));
      for (const TaskGraph::Crossing& crossing : connection.crossings) {
        network.add_lane(crossing.resource, crossing.members, crossing.limit);
        const double factor = crossing.members * job.copies() * wire_factor(job.protocol);
        lanes_.push_back({static_cast<int>(fifos_.size()) - 1, factor});
      }
    }
    for (const TaskGraph::Worker& worker : graph_.workers) {
      const Bandwidth limit = costs_.block_bandwidth * (worker.members * job.copies());
      const Playhead playhead(worker.waves.data(), worker.waves.size(), sample_.slices);
      workers_.push_back({playhead, playhead.index(), network.add_lane(worker.memory, worker.members, limit)});
    }
  }

  Outcome play() {
    for (int worker = 0; worker < std::ssize(workers_); ++worker) start_when_ready(worker);
    network_.run([this](FlowNetwork::Token token) { handle(token); });
    if (!std::ranges::all_of(workers_, [](const WorkerState& worker) { return worker.playhead.done(); })) {
      throw std::logic_error("the schedule deadlocked");
    }
    Outcome outcome{job_.costs->launch(static_cast<int>(job_.slicing.channels)) + network_.now() + skipped_time(), {}};
    for (const Fifo& fifo : fifos_) outcome.delivered.push_back(fifo.delivered);
    return outcome;
  }

 private:
  enum Event : std::uint8_t { copy_starts, copy_ends, flow_ends, event_kinds };

  struct WorkerState {
    Playhead playhead;
    std::uint32_t first_task = 0;
    int copy_lane = 0;
    int turn = 0;
    bool busy = false;
  };

  struct Message {
    double bytes = 0;
    std::size_t parts_left = 0;  // The sender's copy, and a flow on each lane.
  };

  struct Fifo {
    int first_lane = 0;
    std::deque<Seconds> free_slots = {};  // When the sender learns of each.
    std::deque<Message> in_flight = {};
    std::size_t landed = 0;  // Messages before the first in flight.
    std::deque<Seconds> arrivals = {};
    double delivered = 0;
  };

  /// A connection's messages cross each link one at a time.
  struct Lane {
    int connection = 0;
    double bytes_factor = 1;
    std::size_t carried = 0;
    std::size_t queued = 0;
  };

  [[nodiscard]] Seconds skipped_time() const {
    const std::uint32_t skipped_slices = job_.slicing.slices - sample_.slices;
    if (skipped_slices == 0 && loops_.empty()) return {};
    const ResourceTimes busy(job_);
    const Seconds in_loops = loops_.skipped_time(busy);
    return sample_.slices * in_loops + skipped_slices * std::max(slices_.period() + in_loops, busy.busiest_in_slice());
  }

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
    network_.set_timer(ready + job_.latency_of(task), token(copy_starts, worker));
  }

  void start_copy(int worker) {
    const TaskGraph::Task& task = task_of(worker);
    double bytes = 0;
    for (const int block : task.lane_blocks) bytes += slice_bytes(worker, block);
    bytes *= task.traffic_factor(job_.protocol) * graph_.workers[worker].members * job_.copies();
    network_.start_flow(workers_[worker].copy_lane, bytes, token(copy_ends, worker));
    for (const TaskGraph::Send& send : task.sends) {
      const std::size_t parts = 1 + graph_.connections[send.connection].crossings.size();
      fifos_[send.connection].in_flight.push_back({slice_bytes(worker, send.block), parts});
    }
    queue_sends(worker, false);
  }

  void queue_sends(int worker, bool staged) {
    for (const TaskGraph::Send& send : task_of(worker).sends) {
      const TaskGraph::Connection& connection = graph_.connections[send.connection];
      for (int i = 0; connection.staged == staged && i < std::ssize(connection.crossings); ++i) {
        const int lane = fifos_[send.connection].first_lane + i;
        if (lanes_[lane].queued++ == lanes_[lane].carried) start_flow(lane);
      }
    }
  }

  Message& message_on(const Lane& lane) {
    Fifo& fifo = fifos_[lane.connection];
    return fifo.in_flight[lane.carried - fifo.landed];
  }

  void start_flow(int lane) {
    network_.start_flow(lane, message_on(lanes_[lane]).bytes * lanes_[lane].bytes_factor, token(flow_ends, lane));
  }

  void end_flow(int id) {
    Lane& lane = lanes_[id];
    Message& message = message_on(lane);
    if (++lane.carried < lane.queued) start_flow(id);
    finish_part(lane.connection, message);
  }

  void finish_part(int connection, Message& message) {
    if (--message.parts_left > 0) return;
    Fifo& fifo = fifos_[connection];
    fifo.delivered += message.bytes;
    fifo.in_flight.pop_front();  // Each part ends its messages in order, so this is the first.
    ++fifo.landed;
    fifo.arrivals.push_back(network_.now() + costs_.signal_latency + graph_.connections[connection].latency);
    start_when_ready(graph_.connections[connection].to);
  }

  void end_copy(int worker) {
    const TaskGraph::Task& task = task_of(worker);
    queue_sends(worker, true);
    for (const TaskGraph::Send& send : task.sends)
      finish_part(send.connection, fifos_[send.connection].in_flight.back());
    for (const int connection : task.receives) {
      fifos_[connection].free_slots.push_back(network_.now() + graph_.connections[connection].latency);
      start_when_ready(graph_.connections[connection].from);
    }
    WorkerState& state = workers_[worker];
    loops_.record(worker, state.playhead.index(), ++state.turn, network_.now());
    if (state.turn == task.played) {
      if (state.playhead.index() == state.first_task) {
        slices_.record(worker, static_cast<int>(state.playhead.slice()) + 1, network_.now());
      }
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
  Sample sample_;
  Pace slices_;
  LoopPaces loops_;
  std::vector<WorkerState> workers_;
  std::vector<Fifo> fifos_;
  std::vector<Lane> lanes_;  // Numbered as in the network.
};

}  // namespace

void check_affordable(const Job& job) {
  if (const double flows = job.graph->operations() * sample_of(job).slices; flows > max_flows) {
    throw InputError("this needs {:.0f} million flows, and the limit is {:.0f} million{}", flows / 1e6, max_flows / 1e6,
                     job.graph->detail == Detail::exact ? "; leave out --exact" : "");
  }
}

Outcome simulate(const Job& job) {
  const auto network = make_flow_network(std::max<Seconds>(estimate(job), Microseconds(1)));
  return Player(job, *network).play();
}

}  // namespace tutti
