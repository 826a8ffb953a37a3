#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/detail.hpp"
#include "models/error.hpp"
#include "models/fabric.hpp"

namespace tutti {

/// Who talks to whom, when and over what, for every rank of a job. Lists of lists are flat, to keep millions small.
struct Traffic {
  /// One wave's use of one connection.
  struct Use {
    int connection = 0;
    int block = 0;
    std::uint32_t wave : 30 = 0;
    std::uint32_t is_source : 1 = 0;
    std::uint32_t continues : 1 = 0;  ///< A later part of the message before.
  };

  /// A channel of a rank or a switch.
  struct Worker {
    int rank = 0;
    int channel = 0;
    double weight = 1;        ///< How many channels it stands for, its own and other ranks'.
    double spread = 1;        ///< Over how many ranks' links those are.
    LinkId memory = -1;       ///< A switch has none.
    std::uint64_t shape = 0;  ///< A hash of its waves without their peers, and of its speed.
    int turns = 0;            ///< Roughly how many it will play in a long run; a wide one counts as several.
    std::uint32_t first_use = 0;
    std::uint32_t use_count = 0;
  };

  struct Connection {
    int from = 0;
    int to = 0;
    std::uint64_t shape = 0;  ///< A hash of its kind of route, and of the waves that use it at each end.
    float load = 0;           ///< The blocks that it carries for each slice.
    std::uint32_t first_link = 0;
    std::uint32_t link_count = 0;
  };

  enum class Coverage : std::uint8_t {
    complete,
    one_rotation,  ///< Of the rotations that channels make of each domain.
    samples        ///< A few ranks of each shape, with one receiver for each shape of connection.
  };

  Coverage coverage = Coverage::complete;
  std::vector<Worker> workers;
  std::vector<Connection> connections;
  std::vector<Use> uses;
  std::vector<LinkId> route_links;

  /// In the order that one slice meets them.
  [[nodiscard]] std::span<const Use> uses_of(const Worker& worker) const {
    return std::span(uses).subspan(worker.first_use, worker.use_count);
  }
  [[nodiscard]] std::span<const LinkId> route_of(const Connection& connection) const {
    return std::span(route_links).subspan(connection.first_link, connection.link_count);
  }
};

/// The job is past a limit on time and memory with this algorithm, though perhaps not with another.
class TooLarge : public InputError {
 public:
  using InputError::InputError;
};

/// The way from one of a schedule's ranks or switches to another.
Route route_between(const Schedule& schedule, const Fabric& fabric, int from, int to);

/// Unless exact, channels that run the same programs are one worker, and a large job is covered only in part.
Traffic trace_traffic(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail);

}  // namespace tutti
