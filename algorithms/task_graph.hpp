#pragma once

#include <vector>

#include "algorithms/detail.hpp"
#include "models/fabric.hpp"

namespace tutti {

/// A schedule laid on a fabric: what the estimate and the simulator both time. It holds no sizes.
struct TaskGraph {
  /// Links that are timed as one.
  struct Resource {
    LinkKind kind = LinkKind::memory;
    Bandwidth capacity;  ///< Of all members together.
    int members = 0;
    LinkId example = 0;
  };

  /// What a connection puts on a resource.
  struct Crossing {
    int resource = 0;
    double members = 0;
    Bandwidth limit;  ///< The capacity of those links that it touches.
  };

  /// A FIFO from one worker to another.
  struct Connection {
    int from = 0;
    int to = 0;
    std::vector<Crossing> crossings;
    Seconds latency{};
    bool staged = false;
    bool holds_sender = false;  ///< The sender's own stores carry it, so its step lasts until they have left.
    double efficiency = 1;      ///< Beside other traffic on the same links.
  };

  struct Send {
    int connection = 0;
    std::vector<int> blocks;
  };

  /// The timing side of a wave.
  struct Task {
    std::size_t phase = 0;  ///< Its place in the thread block's program.
    int repeats = 1;
    int played = 1;         ///< Fewer than `repeats` where the loop is so long that the rest is extrapolated.
    int parts = 1;          ///< How many blocks each of `lane_blocks`, and of a send's, stands for.
    int all_parts = 1;      ///< Of its longest message, however many lanes they take.
    double peer_ports = 0;  ///< In each lane.
    Crew crew = Crew::all;
    bool stores_into_peer = false;
    std::vector<int> lane_blocks;
    std::vector<int> receives;  ///< Connections.
    std::vector<Send> sends;
  };

  /// A thread block, or its counterpart in a switch, which takes no time.
  struct Worker {
    int rank = 0;
    int channel = 0;
    double members = 0;
    int memory = -1;  ///< A resource; a switch has none.
    std::vector<Wave> waves;
    std::vector<Task> tasks;  ///< One for each wave.
    double speed = 1;
    Seconds delay{};

    [[nodiscard]] bool is_switch() const { return memory < 0; }
  };

  Detail detail = Detail::folded;
  int channels = 1;
  int blocks = 1;
  int widest_send = 1;  ///< The most peers that one wave sends to.
  int most_parts = 1;
  bool uses_scratch = false;
  ProxyCosts proxy;
  std::optional<Bandwidth> cache_bandwidth;
  std::vector<Resource> resources;
  std::vector<Connection> connections;
  std::vector<Worker> workers;

  /// The copies and link crossings that playing one slice takes.
  [[nodiscard]] double operations() const;
};

/// Throws TooLarge.
TaskGraph build_task_graph(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail);

/// Graphs for schedules that run at the same time, each with its channels. They number their resources alike.
std::vector<TaskGraph> build_task_graphs(std::span<const std::pair<const Schedule*, int>> schedules,
                                         const Fabric& fabric, Detail detail);

}  // namespace tutti
