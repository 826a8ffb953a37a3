#pragma once

#include <string>
#include <vector>

#include "models/node_wiring.hpp"

namespace tutti {

/// The topology's explicit `links`, with the shortest path between every two ranks that they join.
class ListedLinks {
 public:
  ListedLinks() = default;
  /// Throws InputError about a path of more than `max_route_links`.
  ListedLinks(const Topology& topology, const Placement& seats, std::span<const Attachment> ranks, WiringGraph& wiring);

  [[nodiscard]] bool empty() const { return hops_.empty(); }
  /// False, with `route` untouched, if the links do not join the two.
  bool find(int from, int to, Route& route) const;
  /// Of a device of the kind `listed`.
  [[nodiscard]] const std::string& name(int index) const { return names_[index]; }

 private:
  struct Hop {
    int from = 0;  // A vertex.
    LinkId link = 0;
    Seconds latency{};
    bool staged = false;
  };

  std::vector<std::string> names_;  // Of each vertex.
  std::vector<int> vertex_of_rank_;
  std::vector<Hop> hops_;
  std::vector<std::vector<int>> last_hops_;  // From each rank's vertex, to each vertex.
};

}  // namespace tutti
