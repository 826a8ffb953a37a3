#include "sim/player.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

// A worker's task waits for a message on each connection that it receives from and a free slot on each that it
// sends to. After the protocol's step latency it copies, as a flow through its GPU's memory at no more than a
// thread block's rate. Each send is a flow on every link of its route. It starts with the copy and holds the worker
// until it ends, unless a NIC fetches the data afterwards. It arrives a latency after its flows have all ended, and
// its slot is free again a latency after the receiver's step. A step of several pieces does all this for each.
//
// Each link is shared on its own, as between switches with buffers. Tying a route's links into one flow would
// join all flows into one problem, which SimGrid solves anew at every event.
namespace tutti {
namespace {

/// The most slices that a FIFO takes without a credit. Among calls in a row it is full from the start.
std::uint32_t slices_that_fit(const Job& job) {
  if (job.style.calls_overlap) return 0;
  int slots = 0;
  for (const TaskGraph::Connection& connection : job.graph->connections)
    slots = std::max(slots, job.slots_of(connection));
  return slots / job.style.pieces;
}

}  // namespace

Player::Player(const Job& job, Sample sample, FlowNetwork& network, int index, std::vector<Span>* timeline)
    : job_(job),
      graph_(*job.graph),
      network_(network),
      index_(index),
      timeline_(timeline),
      sample_(sample),
      slices_(graph_, static_cast<int>(sample.slices), sample.window),
      loops_(graph_) {
  for (const TaskGraph::Connection& connection : graph_.connections) {
    fifos_.push_back({.first_lane = static_cast<int>(lanes_.size())});
    fifos_.back().free_slots.resize(job.slots_of(connection));
    for (const TaskGraph::Crossing& crossing : connection.crossings) {
      const double members = crossing.members * job.copies();
      lanes_.push_back(
          {static_cast<int>(fifos_.size()) - 1, network.add_lane(crossing.resource, members, crossing.limit), members});
    }
  }
  for (const TaskGraph::Worker& worker : graph_.workers) {
    const double members = worker.members * job.copies();
    const Playhead playhead(worker.waves.data(), worker.waves.size(), sample.slices);
    WorkerState& state = workers_.emplace_back(WorkerState{playhead, playhead.index()});
    if (worker.is_switch()) continue;
    state.memory_weight = members * job.memory_weight(worker);
    std::vector<int>& lanes = state.copy_lanes;
    double last_rate = 0;
    for (std::size_t task = 0; task < worker.tasks.size(); ++task) {
      const Bandwidth rate = job.copy_rate(worker, task) * state.memory_weight;
      const bool is_new = std::exchange(last_rate, rate.bytes_per_second) != rate.bytes_per_second;
      lanes.push_back(is_new ? network.add_lane(worker.memory, members, rate) : lanes.back());
    }
  }
}

void Player::start() {
  for (int worker = 0; worker < std::ssize(workers_); ++worker) start_when_ready(worker);
}

Seconds Player::played_time() const {
  if (!std::ranges::all_of(workers_, [](const WorkerState& worker) { return worker.playhead.done(); })) {
    throw std::logic_error("the schedule deadlocked");
  }
  if (!job_.style.calls_overlap) return job_.launch() + finished_;
  // Calls in a row hide each other's start, but they share the links and the FIFOs.
  const Seconds least_pace = std::max(ResourceTimes(job_).busiest_in_slice(), credit_pace(job_));
  return job_.launch() + std::max(finished_, least_pace * sample_.slices);
}

Seconds Player::skipped_time() const {
  const std::uint32_t skipped_slices = job_.slicing.slices - sample_.slices;
  if (skipped_slices == 0 && loops_.empty()) return {};
  const ResourceTimes busy(job_);
  const Seconds in_loops = loops_.skipped_time(busy);
  const Seconds pace = std::max(slices_.period() + in_loops, busy.busiest_in_slice());
  // A sample may end before the FIFOs are full, and so never wait for a credit.
  const std::uint32_t unhindered = std::clamp(slices_that_fit(job_), sample_.slices, job_.slicing.slices);
  const Seconds stall = std::max(Seconds{}, credit_pace(job_) - pace);
  return sample_.slices * in_loops + skipped_slices * pace + (job_.slicing.slices - unhindered) * stall;
}

FlowNetwork::Token Player::token(Event event, int index) const {
  return (FlowNetwork::Token{event_kinds} * index + event) * max_players + index_;
}

void Player::handle(FlowNetwork::Token token) {
  const auto index = static_cast<int>(token / max_players / event_kinds);
  switch (token / max_players % event_kinds) {
    case copy_starts:
      return start_copy(index);
    case copy_ends:
      return end_copy(index);
    default:
      return end_flow(index);
  }
}

const TaskGraph::Task& Player::task_of(int worker) const {
  return graph_.workers[worker].tasks[workers_[worker].playhead.index()];
}

double Player::bytes_of(int worker, const std::vector<int>& blocks) const {
  double bytes = 0;
  for (const int block : blocks) {
    bytes += job_.slice_bytes(block, graph_.workers[worker].channel, workers_[worker].playhead.slice());
  }
  return bytes / job_.style.pieces;
}

void Player::start_when_ready(int worker) {
  if (workers_[worker].awaited > 0 || workers_[worker].playhead.done()) return;
  const TaskGraph::Task& task = task_of(worker);
  Seconds ready = std::max({network_.now(), graph_.workers[worker].delay, workers_[worker].free_at});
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
  workers_[worker].awaited = 1;
  if (!workers_[worker].began) {
    // Calls in a row hide the wait for others, but a late rank is late for each of them.
    workers_[worker].began = job_.style.calls_overlap ? ready - graph_.workers[worker].delay : Seconds{};
  }
  workers_[worker].span.start_us = Microseconds(ready).count();
  network_.set_timer(ready + job_.latency_of(graph_.workers[worker], task), token(copy_starts, worker));
}

void Player::start_copy(int worker) {
  const TaskGraph::Task& task = task_of(worker);
  WorkerState& state = workers_[worker];
  const double bytes = bytes_of(worker, task.lane_blocks);
  state.span = {1.0 * worker,       -1, 1.0 * state.playhead.index(), 1.0 * state.playhead.slice(), bytes * task.parts,
                state.span.start_us};
  for (const TaskGraph::Send& what : task.sends) {
    const TaskGraph::Connection& connection = graph_.connections[what.connection];
    if (!connection.staged) send(worker, what);
    if (connection.holds_sender) ++state.awaited;
  }
  if (graph_.workers[worker].is_switch()) return end_copy(worker);
  network_.start_flow(state.copy_lanes[state.playhead.index()],
                      bytes * job_.traffic_factor(state.playhead.wave(), task) * state.memory_weight,
                      token(copy_ends, worker));
}

void Player::send(int worker, const TaskGraph::Send& what) {
  const TaskGraph::Connection& connection = graph_.connections[what.connection];
  Fifo& fifo = fifos_[what.connection];
  Span span = workers_[worker].span;
  span.receiver = connection.to;
  span.bytes = bytes_of(worker, what.blocks) * task_of(worker).parts * job_.pieces_in_message(connection);
  span.start_us = Microseconds(network_.now()).count();
  fifo.in_flight.push_back({span, 1 + connection.crossings.size()});
  for (int lane = fifo.first_lane; lane < fifo.first_lane + std::ssize(connection.crossings); ++lane) {
    if (lanes_[lane].queued++ == lanes_[lane].carried) start_flow(lane);
  }
}

Player::Message& Player::message_on(const Lane& lane) {
  Fifo& fifo = fifos_[lane.connection];
  return fifo.in_flight[lane.carried - fifo.landed];
}

void Player::start_flow(int lane) {
  const Lane& state = lanes_[lane];
  const TaskGraph::Connection& connection = graph_.connections[state.connection];
  const int resource = connection.crossings[lane - fifos_[state.connection].first_lane].resource;
  const double bytes = job_.wire_bytes(connection, resource, message_on(state).span.bytes);
  network_.start_flow(state.in_network, bytes * state.members, token(flow_ends, lane));
}

void Player::end_flow(int id) {
  Lane& lane = lanes_[id];
  Message& message = message_on(lane);
  if (++lane.carried < lane.queued) start_flow(id);
  finish_part(lane.connection, message);
}

void Player::finish_part(int connection, Message& message) {
  if (--message.parts_left > 0) return;
  Fifo& fifo = fifos_[connection];
  const TaskGraph::Connection& way = graph_.connections[connection];
  fifo.arrivals.insert(fifo.arrivals.end(), job_.pieces_in_message(way),
                       network_.now() + job_.delay_of(way, message.span.bytes));
  fifo.delivered += message.span.bytes;
  record(message.span, fifo.arrivals.back());
  fifo.in_flight.pop_front();  // Each part ends its messages in order, so this is the first.
  ++fifo.landed;
  start_when_ready(way.to);
  if (way.holds_sender) end_step_if_free(way.from);
}

void Player::end_copy(int worker) {
  for (const TaskGraph::Send& what : task_of(worker).sends) {
    if (!graph_.connections[what.connection].staged)
      finish_part(what.connection, fifos_[what.connection].in_flight.back());
  }
  end_step_if_free(worker);
}

void Player::end_step_if_free(int worker) {
  WorkerState& state = workers_[worker];
  if (state.awaited > 1) {
    --state.awaited;
    return;
  }
  const TaskGraph::Task& task = task_of(worker);
  ++state.piece;
  for (const TaskGraph::Send& what : task.sends) {
    const TaskGraph::Connection& connection = graph_.connections[what.connection];
    if (!connection.staged || state.piece % job_.pieces_in_message(connection) != 0) continue;
    send(worker, what);
    finish_part(what.connection, fifos_[what.connection].in_flight.back());
  }
  for (const int connection : task.receives) {
    fifos_[connection].free_slots.push_back(network_.now() + graph_.connections[connection].latency);
    start_when_ready(graph_.connections[connection].from);
  }
  finished_ = std::max(finished_, network_.now() - *state.began);
  record(state.span, network_.now());
  if (state.piece == job_.style.pieces) end_turn(worker);
  state.awaited = 0;
  start_when_ready(worker);
}

void Player::end_turn(int worker) {
  WorkerState& state = workers_[worker];
  state.piece = 0;
  if (!graph_.workers[worker].is_switch()) state.free_at = network_.now() + job_.aftermath();
  loops_.record(worker, state.playhead.index(), ++state.turn, network_.now());
  if (state.turn < task_of(worker).played) return;
  if (state.playhead.index() == state.first_task) {
    slices_.record(worker, static_cast<int>(state.playhead.slice()) + 1, network_.now());
  }
  state.turn = 0;
  state.playhead.advance();
}

void Player::record(Span span, Seconds end) {
  span.end_us = Microseconds(end).count();
  if (timeline_ != nullptr) timeline_->push_back(span);
}

}  // namespace tutti
