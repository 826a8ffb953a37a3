#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tutti {

/// Who talks to whom over what. A colour starts as a hash of all that is known of one item alone.
struct ColouredTraffic {
  struct Worker {
    std::uint64_t colour = 0;
    int memory = 0;  ///< A link.
    int weight = 1;  ///< How many identical channels it stands for.
  };
  struct Connection {
    std::uint64_t colour = 0;
    int from = 0;
    int to = 0;
    std::uint32_t first_link = 0;
    std::uint32_t link_count = 0;
  };

  std::vector<Worker> workers;
  std::vector<Connection> connections;
  std::vector<int> route_links;
  std::vector<std::uint64_t> link_colours;

  [[nodiscard]] std::span<const int> route(const Connection& connection) const {
    return std::span(route_links).subspan(connection.first_link, connection.link_count);
  }
};

/// Splits colours until items of one colour also have neighbours of the same colours, equally many of each.
/// Such items behave alike at every moment of a run, so one can stand for all.
void refine_colours(ColouredTraffic& traffic);

}  // namespace tutti
