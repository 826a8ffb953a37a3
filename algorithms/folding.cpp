#include "algorithms/folding.hpp"

#include <algorithm>

#include "models/hash.hpp"

namespace tutti {
namespace {

std::size_t count_colours(const ColouredTraffic& traffic) {
  std::vector<std::uint64_t> colours = traffic.link_colours;
  for (const auto& worker : traffic.workers) colours.push_back(worker.colour);
  std::ranges::sort(colours);
  return std::unique(colours.begin(), colours.end()) - colours.begin();
}

}  // namespace

void refine_colours(ColouredTraffic& traffic) {
  enum Relation : std::uint8_t { sends, receives, crosses, works_in };
  for (std::size_t before = 0, after = count_colours(traffic); after != before;
       before = after, after = count_colours(traffic)) {
    std::vector<std::uint64_t> around_worker(traffic.workers.size());
    std::vector<std::uint64_t> around_link(traffic.link_colours.size());
    for (auto& connection : traffic.connections) {
      const auto& sender = traffic.workers[connection.from];
      connection.colour = hash_of(connection.colour, sender.colour, traffic.workers[connection.to].colour);
      for (const int link : traffic.route(connection)) {
        connection.colour = hash_of(connection.colour, traffic.link_colours[link]);
      }
      around_worker[connection.from] += hash_of(sends, connection.colour);
      around_worker[connection.to] += hash_of(receives, connection.colour);
      int hop = 0;  // Tells a link's way up from its way down.
      for (const int link : traffic.route(connection)) around_link[link] += hash_of(crosses, hop++, connection.colour);
    }
    for (std::size_t i = 0; i < traffic.workers.size(); ++i) {
      auto& worker = traffic.workers[i];
      around_link[worker.memory] += hash_of(works_in, worker.colour);
      worker.colour = hash_of(worker.colour, around_worker[i], traffic.link_colours[worker.memory]);
    }
    for (std::size_t i = 0; i < around_link.size(); ++i) {
      traffic.link_colours[i] = hash_of(traffic.link_colours[i], around_link[i]);
    }
  }
}

}  // namespace tutti
