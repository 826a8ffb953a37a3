#pragma once

#include <deque>
#include <vector>

#include "algorithms/job.hpp"
#include "algorithms/pace.hpp"
#include "sim/flow_network.hpp"

namespace tutti {

/// How many slices of a job to play, and over how many of them to measure their pace.
struct Sample {
  std::uint32_t slices = 0;
  int window = 1;
};

/// A worker's copy, or a message on its way, for a timeline.
struct Span {
  double worker = 0;
  double receiver = -1;  ///< For a message.
  double task = 0;
  double slice = 0;
  double bytes = 0;
  double start_us = 0;
  double end_us = 0;
};

/// Plays one job on a network that already has the job's resources as its links, in order.
class Player {
 public:
  /// Players that share a network have different indices, below `max_players`.
  Player(const Job& job, Sample sample, FlowNetwork& network, int index = 0, std::vector<Span>* timeline = nullptr);

  static constexpr int max_players = 16;
  static int player_of(FlowNetwork::Token token) { return static_cast<int>(token % max_players); }

  void start();
  void handle(FlowNetwork::Token token);

  /// Once the network has run: when the last worker finished.
  [[nodiscard]] Seconds played_time() const;
  /// What the slices and turns that were not played add to that.
  [[nodiscard]] Seconds skipped_time() const;
  [[nodiscard]] double delivered(int connection) const { return fifos_[connection].delivered; }

 private:
  enum Event : std::uint8_t { copy_starts, copy_ends, flow_ends, event_kinds };

  struct WorkerState {
    Playhead playhead;
    std::uint32_t first_task = 0;
    std::vector<int> copy_lanes = {};  // For each task.
    double memory_weight = 0;
    int turn = 0;
    int piece = 0;
    int awaited = 0;  // Its copy, and each message that holds it. None while it is idle.
    Seconds free_at{};
    std::optional<Seconds> began = {};  // From when its time counts.
    Span span = {};
  };

  struct Message {
    Span span;
    std::size_t parts_left = 0;  // A flow on each lane, and the sender's copy.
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
    int in_network = 0;
    double members = 1;
    std::size_t carried = 0;
    std::size_t queued = 0;
  };

  [[nodiscard]] FlowNetwork::Token token(Event event, int index) const;
  [[nodiscard]] const TaskGraph::Task& task_of(int worker) const;
  [[nodiscard]] double bytes_of(int worker, const std::vector<int>& blocks) const;
  void start_when_ready(int worker);
  void start_copy(int worker);
  void send(int worker, const TaskGraph::Send& what);
  Message& message_on(const Lane& lane);
  void start_flow(int lane);
  void end_flow(int id);
  void finish_part(int connection, Message& message);
  void end_copy(int worker);
  void end_step_if_free(int worker);
  void end_turn(int worker);
  void record(Span span, Seconds end);

  Job job_;
  const TaskGraph& graph_;
  FlowNetwork& network_;
  int index_;
  std::vector<Span>* timeline_;
  Sample sample_;
  Pace slices_;
  LoopPaces loops_;
  Seconds finished_{};
  std::vector<WorkerState> workers_;
  std::vector<Fifo> fifos_;
  std::vector<Lane> lanes_;
};

}  // namespace tutti
