#pragma once

#include <vector>

#include "algorithms/schedule.hpp"
#include "models/fabric.hpp"

namespace tutti {

enum class Detail : std::uint8_t {
  folded,  ///< Whatever behaves alike appears once, with its number of members. All slices are equal.
  exact    ///< Every channel of every rank appears, and every slice has its true length.
};

/// A schedule laid on a fabric: what the estimate and the simulator both time. It holds no sizes.
struct TaskGraph {
  /// Links that are timed as one.
  struct Resource {
    LinkKind kind = LinkKind::memory;
    Bandwidth capacity;  ///< Of all members together.
    int members = 0;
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
  };

  struct Send {
    int connection = 0;
    int block = 0;
  };

  /// The timing side of a wave.
  struct Task {
    int repeats = 1;
    int played = 1;          ///< Fewer than `repeats` where the loop is so long that the rest is extrapolated.
    double local_ports = 0;  ///< In each lane.
    double peer_ports = 0;
    std::vector<int> lane_blocks;
    std::vector<int> receives;  ///< Connections.
    std::vector<Send> sends;

    /// Bytes loaded and stored for each byte of a lane.
    [[nodiscard]] double traffic_factor(Protocol protocol) const {
      return local_ports + peer_ports * wire_factor(protocol);
    }
  };

  /// A thread block.
  struct Worker {
    int rank = 0;
    int channel = 0;
    double members = 0;
    int memory = 0;  ///< A resource.
    std::vector<Wave> waves;
    std::vector<Task> tasks;  ///< One for each wave.
  };

  Detail detail = Detail::folded;
  int channels = 1;
  int blocks = 1;
  int widest_send = 1;  ///< The most peers that one wave sends to.
  std::vector<Resource> resources;
  std::vector<Connection> connections;
  std::vector<Worker> workers;

  /// The copies and link crossings that playing one slice takes.
  [[nodiscard]] double operations() const;
};

/// Throws InputError where an exact graph would be too large.
TaskGraph build_task_graph(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail);

}  // namespace tutti
