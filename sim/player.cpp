#include "sim/player.hpp"

#include <algorithm>
#include <stdexcept>

// A worker's task waits for a message on each connection that it receives from and a free slot on each that it
// sends to. After the protocol's step latency it copies, as a flow through its GPU's memory at no more than a
// thread block's rate. Each send is a flow on every link of its route, which starts with the copy, or after it
// where a NIC must fetch the data. It arrives a latency after they have all ended, and its slot is free again a
// latency after the receiver's copy.
//
// Each link is shared on its own, as between switches with buffers. Tying a route's links into one flow would
// join all flows into one problem, which SimGrid solves anew at every event.
namespace tutti {

Player::Player(const Job& job, Sample sample, FlowNetwork& network, int index, std::vector<Span>* timeline)
    : job_(job),
      graph_(*job.graph),
      costs_(job.costs->of(job.protocol)),
      network_(network),
      index_(index),
      timeline_(timeline),
      sample_(sample),
      slices_(graph_, static_cast<int>(sample.slices), sample.window),
      loops_(graph_) {
  for (const TaskGraph::Connection& connection : graph_.connections) {
    fifos_.push_back({.first_lane = static_cast<int>(lanes_.size())});
    fifos_.back().free_slots.resize(fifo_slots(job.protocol));
    for (const TaskGraph::Crossing& crossing : connection.crossings) {
      const double members = crossing.members * job.copies();
      lanes_.push_back(
          {static_cast<int>(fifos_.size()) - 1, network.add_lane(crossing.resource, members, crossing.limit), members});
    }
  }
  for (const TaskGraph::Worker& worker : graph_.workers) {
    const double members = worker.members * job.copies();
    const Bandwidth limit = costs_.block_bandwidth * (members * worker.speed);
    const Playhead playhead(worker.waves.data(), worker.waves.size(), sample.slices);
    workers_.push_back(
        {playhead, playhead.index(), worker.is_switch() ? 0 : network.add_lane(worker.memory, members, limit)});
  }
}

void Player::start() {
  for (int worker = 0; worker < std::ssize(workers_); ++worker) start_when_ready(worker);
}

Seconds Player::played_time() const {
  if (!std::ranges::all_of(workers_, [](const WorkerState& worker) { return worker.playhead.done(); })) {
    throw std::logic_error("the schedule deadlocked");
  }
  return job_.costs->launch(static_cast<int>(job_.slicing.channels)) + finished_;
}

Seconds Player::skipped_time() const {
  const std::uint32_t skipped_slices = job_.slicing.slices - sample_.slices;
  if (skipped_slices == 0 && loops_.empty()) return {};
  const ResourceTimes busy(job_);
  const Seconds in_loops = loops_.skipped_time(busy);
  return sample_.slices * in_loops + skipped_slices * std::max(slices_.period() + in_loops, busy.busiest_in_slice());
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
  return bytes;
}

void Player::start_when_ready(int worker) {
  if (workers_[worker].busy || workers_[worker].playhead.done()) return;
  const TaskGraph::Task& task = task_of(worker);
  Seconds ready = std::max(network_.now(), graph_.workers[worker].delay);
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
  workers_[worker].span.start_us = Microseconds(ready).count();
  network_.set_timer(ready + job_.latency_of(graph_.workers[worker], task), token(copy_starts, worker));
}

void Player::start_copy(int worker) {
  const TaskGraph::Task& task = task_of(worker);
  WorkerState& state = workers_[worker];
  const double bytes = bytes_of(worker, task.lane_blocks);
  state.span = {1.0 * worker,       -1, 1.0 * state.playhead.index(), 1.0 * state.playhead.slice(), bytes * task.parts,
                state.span.start_us};
  for (const TaskGraph::Send& send : task.sends) {
    const TaskGraph::Connection& connection = graph_.connections[send.connection];
    const double each = bytes_of(worker, send.blocks);
    Span span = state.span;
    span.receiver = connection.to;
    span.bytes = each * task.parts;
    span.start_us = Microseconds(network_.now()).count();
    fifos_[send.connection].in_flight.push_back(
        {each * task.wire_factor(job_.protocol), span, 1 + connection.crossings.size()});
  }
  queue_sends(worker, false);
  if (graph_.workers[worker].is_switch()) return end_copy(worker);
  const double members = graph_.workers[worker].members * job_.copies();
  network_.start_flow(state.copy_lane, bytes * task.traffic_factor(job_.protocol) * members, token(copy_ends, worker));
}

void Player::queue_sends(int worker, bool staged) {
  for (const TaskGraph::Send& send : task_of(worker).sends) {
    const TaskGraph::Connection& connection = graph_.connections[send.connection];
    for (int i = 0; connection.staged == staged && i < std::ssize(connection.crossings); ++i) {
      const int lane = fifos_[send.connection].first_lane + i;
      if (lanes_[lane].queued++ == lanes_[lane].carried) start_flow(lane);
    }
  }
}

Player::Message& Player::message_on(const Lane& lane) {
  Fifo& fifo = fifos_[lane.connection];
  return fifo.in_flight[lane.carried - fifo.landed];
}

void Player::start_flow(int lane) {
  const Lane& state = lanes_[lane];
  network_.start_flow(state.in_network, message_on(state).wire_bytes * state.members, token(flow_ends, lane));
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
  fifo.arrivals.push_back(network_.now() + costs_.signal_latency + graph_.connections[connection].latency);
  fifo.delivered += message.span.bytes;
  record(message.span, fifo.arrivals.back());
  fifo.in_flight.pop_front();  // Each part ends its messages in order, so this is the first.
  ++fifo.landed;
  start_when_ready(graph_.connections[connection].to);
}

void Player::end_copy(int worker) {
  const TaskGraph::Task& task = task_of(worker);
  queue_sends(worker, true);
  for (const TaskGraph::Send& send : task.sends) finish_part(send.connection, fifos_[send.connection].in_flight.back());
  for (const int connection : task.receives) {
    fifos_[connection].free_slots.push_back(network_.now() + graph_.connections[connection].latency);
    start_when_ready(graph_.connections[connection].from);
  }
  WorkerState& state = workers_[worker];
  finished_ = network_.now();
  record(state.span, finished_);
  loops_.record(worker, state.playhead.index(), ++state.turn, finished_);
  if (state.turn == task.played) {
    if (state.playhead.index() == state.first_task) {
      slices_.record(worker, static_cast<int>(state.playhead.slice()) + 1, finished_);
    }
    state.turn = 0;
    state.playhead.advance();
  }
  state.busy = false;
  start_when_ready(worker);
}

void Player::record(Span span, Seconds end) {
  span.end_us = Microseconds(end).count();
  if (timeline_ != nullptr) timeline_->push_back(span);
}

}  // namespace tutti
