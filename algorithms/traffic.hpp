#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/schedule.hpp"
#include "models/fabric.hpp"

namespace tutti {

/// Who talks to whom, when and over what, for every rank of a job. Lists of lists are flat, to keep millions small.
struct Traffic {
  /// One wave's use of one connection.
  struct Use {
    int connection = 0;
    int block = 0;
    std::uint32_t wave : 31 = 0;
    std::uint32_t is_source : 1 = 0;
  };

  /// A channel of a rank.
  struct Worker {
    int rank = 0;
    int channel = 0;
    int weight = 1;  ///< How many identical channels it stands for.
    LinkId memory = 0;
    std::uint64_t shape = 0;  ///< A hash of its waves, without their peers.
    int turns = 0;            ///< Of all its waves together, with long loops cut short.
    std::uint32_t first_use = 0;
    std::uint32_t use_count = 0;
  };

  struct Connection {
    int from = 0;
    int to = 0;
    std::uint64_t shape = 0;  ///< A hash of its kind of route, and of the waves that use it at each end.
    int messages = 0;         ///< For each slice.
    std::uint32_t first_link = 0;
    std::uint32_t link_count = 0;
  };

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

/// With kept loops, channels that run the same programs are one worker.
Traffic trace_traffic(const Schedule& schedule, const Fabric& fabric, int channels, Loops loops);

}  // namespace tutti
