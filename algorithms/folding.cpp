#include "algorithms/folding.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_set>

#include "models/hash.hpp"

namespace tutti {
namespace {

constexpr std::size_t budget = 16'000;  // Turns played, over one worker of each colour.
constexpr std::size_t max_refinements = 200;
constexpr std::size_t refinement_work = 20'000'000;  // Connections, over all rounds.

enum Relation : std::uint8_t { crosses, works_in };

/// For each worker, a hash of how many hops a slice has behind it at each wave. Workers that agree on this cannot
/// wait for each other, so merging them never makes a cycle.
std::vector<std::uint64_t> causal_depths(const Traffic& traffic) {
  struct Progress {
    std::uint32_t next_use = 0;
    int depth = 0;
  };
  std::vector<Progress> progress(traffic.workers.size());
  std::vector<std::uint64_t> hashes(traffic.workers.size());
  // Each connection queues its messages' depths in a stretch of one array.
  std::vector<std::uint32_t> tails(traffic.connections.size() + 1);
  for (const Traffic::Use& use : traffic.uses) tails[use.connection + 1] += use.is_source ? 0 : 1;
  std::partial_sum(tails.begin(), tails.end(), tails.begin());
  std::vector<std::uint32_t> heads = tails;
  std::vector<int> depths(tails.back());

  std::vector<int> runnable(traffic.workers.size());
  std::iota(runnable.begin(), runnable.end(), 0);
  while (!runnable.empty()) {
    const int id = runnable.back();
    runnable.pop_back();
    const auto uses = traffic.uses_of(traffic.workers[id]);
    for (auto& [next, depth] = progress[id]; next < uses.size(); ++next) {
      const int connection = uses[next].connection;
      if (!uses[next].is_source) {
        depths[tails[connection]++] = depth + 1;
        runnable.push_back(traffic.connections[connection].to);
      } else if (heads[connection] < tails[connection]) {
        depth = std::max(depth, depths[heads[connection]++]);
      } else {
        break;
      }
      const bool ends_wave = next + 1 == uses.size() || uses[next + 1].wave != uses[next].wave;
      if (ends_wave) hashes[id] = hash_of(hashes[id], depth);
    }
  }
  return hashes;
}

class Refiner {
 public:
  Refiner(const Traffic& traffic, const Fabric& fabric) : traffic_(traffic) {
    std::vector<double> loads(fabric.links().size());
    for (const Traffic::Connection& connection : traffic.connections) {
      const double load = connection.load * traffic.workers[connection.from].weight;
      for (const LinkId link : traffic.route_of(connection)) loads[link] += load;
    }
    const bool sampled = traffic.coverage == Traffic::Coverage::samples;
    colours_.workers = sampled ? std::vector<std::uint64_t>(traffic.workers.size()) : causal_depths(traffic);
    for (std::size_t id = 0; id < traffic.workers.size(); ++id) {
      const Traffic::Worker& worker = traffic.workers[id];
      if (worker.memory >= 0) loads[worker.memory] += worker.weight;
      colours_.workers[id] = hash_of(colours_.workers[id], worker.shape);
    }
    for (std::size_t id = 0; id < loads.size(); ++id) {
      const Link& link = fabric.links()[id];
      // A part of the traffic says nothing of a link's load, so links that the fabric cannot tell apart share it.
      const std::uint64_t use = is_complete() ? bits_of(loads[id]) : link.symmetry;
      colours_.links.push_back(hash_of(link.kind, link.descends, bits_of(link.capacity.bytes_per_second), use));
    }
    colours_.connections.resize(traffic.connections.size());
  }

  Colouring fold() && {
    if (traffic_.coverage != Traffic::Coverage::samples && refine(false) && is_complete() && count().turns <= budget) {
      Colouring pooled{colours_.workers, {}, colours_.links};
      if (refine(true)) return std::move(colours_);
      colours_.workers = std::move(pooled.workers);
      colours_.links = std::move(pooled.links);
    }
    colour_connections(false);
    return std::move(colours_);
  }

 private:
  struct Census {
    std::size_t colours = 0;
    std::size_t turns = 0;
  };

  [[nodiscard]] bool is_complete() const { return traffic_.coverage == Traffic::Coverage::complete; }

  [[nodiscard]] Census count(bool with_links = false) const {
    std::unordered_set<std::uint64_t> seen;
    if (with_links) seen.insert(colours_.links.begin(), colours_.links.end());
    std::size_t turns = 0;
    for (std::size_t id = 0; id < traffic_.workers.size(); ++id) {
      if (seen.insert(colours_.workers[id]).second) turns += traffic_.workers[id].turns;
    }
    return {seen.size(), turns};
  }

  /// Returns whether the colours became stable within the budget. If not, the workers keep their last affordable ones.
  bool refine(bool through_links) {
    Census before = count(through_links);
    const auto rounds = std::min<std::size_t>(max_refinements, refinement_work / (traffic_.connections.size() + 1));
    for (std::size_t round = 0; round < std::max<std::size_t>(rounds, 2); ++round) {
      std::vector<std::uint64_t> previous = colours_.workers;
      colour_connections(through_links);
      split_by_neighbours(through_links);
      const Census after = count(through_links);
      if (after.colours == before.colours) return true;
      if (after.turns > budget && (through_links || after.turns > before.turns)) {
        colours_.workers = std::move(previous);
        break;
      }
      before = after;
    }
    return false;
  }

  void colour_connections(bool through_links) {
    for (std::size_t id = 0; id < traffic_.connections.size(); ++id) {
      const Traffic::Connection& connection = traffic_.connections[id];
      std::uint64_t colour =
          hash_of(connection.shape, colours_.workers[connection.from] * 3 + colours_.workers[connection.to]);
      if (through_links) {
        colour += static_cast<std::uint64_t>(traffic_.workers[connection.from].weight);
        for (const LinkId link : traffic_.route_of(connection)) colour = colour * 31 + colours_.links[link];
      }
      colours_.connections[id] = colour;
    }
  }

  void split_by_neighbours(bool through_links) {
    std::vector<std::uint64_t> around_worker(traffic_.workers.size());
    std::vector<std::uint64_t> around_link(through_links ? colours_.links.size() : 0);
    for (std::size_t id = 0; id < traffic_.connections.size(); ++id) {
      const Traffic::Connection& connection = traffic_.connections[id];
      const std::uint64_t colour = hash_of(crosses, colours_.connections[id]);
      around_worker[connection.from] += colour;
      around_worker[connection.to] += std::rotl(colour, 32);
      if (!through_links) continue;
      for (const LinkId link : traffic_.route_of(connection)) around_link[link] += colour;
    }
    for (std::size_t id = 0; id < around_worker.size(); ++id) {
      const Traffic::Worker& worker = traffic_.workers[id];
      if (through_links && worker.memory >= 0) {
        around_worker[id] += hash_of(worker.weight, colours_.links[worker.memory]);
        around_link[worker.memory] += hash_of(works_in, worker.weight, colours_.workers[id]);
      }
      colours_.workers[id] = hash_of(colours_.workers[id], around_worker[id]);
    }
    for (std::size_t id = 0; id < around_link.size(); ++id) {
      colours_.links[id] = hash_of(colours_.links[id], around_link[id]);
    }
  }

  const Traffic& traffic_;
  Colouring colours_;
};

std::vector<std::uint64_t> all_different(std::size_t count) {
  std::vector<std::uint64_t> colours(count);
  std::iota(colours.begin(), colours.end(), 0);
  return colours;
}

}  // namespace

Colouring colour_all_differently(const Traffic& traffic, const Fabric& fabric) {
  return {all_different(traffic.workers.size()), all_different(traffic.connections.size()),
          all_different(fabric.links().size())};
}

Colouring colour_alike(const Traffic& traffic, const Fabric& fabric) {
  return Refiner(traffic, fabric).fold();
}

}  // namespace tutti
