#include "algorithms/task_graph.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <unordered_map>

#include "algorithms/folding.hpp"
#include "models/error.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

constexpr std::size_t max_exact_connections = 20'000;

/// Numbers colours in order of first appearance.
class Classes {
 public:
  /// The colour's class, and whether it is new.
  std::pair<int, bool> add(std::uint64_t colour) {
    const auto [entry, is_new] = indices_.try_emplace(colour, static_cast<int>(indices_.size()));
    return {entry->second, is_new};
  }
  [[nodiscard]] int of(std::uint64_t colour) const { return indices_.at(colour); }

 private:
  std::unordered_map<std::uint64_t, int> indices_;
};

class Builder {
 public:
  Builder(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail)
      : schedule_(schedule),
        fabric_(fabric),
        exact_(detail == Detail::exact),
        variants_(exact_ ? channels : std::min(channels, schedule.variants())) {
    graph_.detail = detail;
    graph_.channels = channels;
    graph_.blocks = schedule.blocks();
  }

  TaskGraph build() && {
    for (const Link& link : fabric_.links()) {
      traffic_.link_colours.push_back(hash_of(link.kind, std::bit_cast<std::uint64_t>(link.capacity.bytes_per_second)));
    }
    for (int worker = 0; worker < variants_ * schedule_.ranks(); ++worker) add_worker(worker);
    first_connection_.push_back(traffic_.connections.size());
    if (exact_) {
      colour_all_differently();
    } else {
      colour_by_use();
      refine_colours(traffic_);
    }
    collect_classes();
    for (TaskGraph::Worker& worker : graph_.workers) add_tasks(worker);
    return std::move(graph_);
  }

 private:
  [[nodiscard]] int rank_of(int worker) const { return worker % schedule_.ranks(); }
  [[nodiscard]] int channel_of(int worker) const { return worker / schedule_.ranks(); }
  [[nodiscard]] int worker_of(int rank, int channel) const { return channel * schedule_.ranks() + rank; }
  [[nodiscard]] Unrolled unroll(int worker) const {
    return schedule_.unroll(rank_of(worker), channel_of(worker), exact_ ? Loops::written_out : Loops::kept);
  }

  /// Calls visit(wave index, port, is source) for each port of a program.
  template <class Visit>
  static void for_each_port(const Unrolled& program, Visit visit) {
    for (std::size_t index = 0; index < program.waves.size(); ++index) {
      const Wave& wave = program.waves[index];
      const auto ports = program.ports_of(wave);
      for (std::uint32_t i = 0; i < ports.size(); ++i) visit(index, ports[i], ports[i].is_source);
    }
  }

  ColouredTraffic::Connection& connection_at(int worker, const Port& port, bool is_source) {
    const int peer = worker_of(port.peer, channel_of(worker));
    const int from = is_source ? peer : worker;
    const auto all = std::span(traffic_.connections);
    const auto outgoing = all.subspan(first_connection_[from], first_connection_[from + 1] - first_connection_[from]);
    return *std::ranges::lower_bound(outgoing, is_source ? worker : peer, {}, &ColouredTraffic::Connection::to);
  }

  void add_worker(int worker) {
    const int rank = rank_of(worker);
    const int channel = channel_of(worker);
    const int weight = (graph_.channels - channel - 1) / variants_ + 1;
    traffic_.workers.push_back({hash_of(weight), fabric_.memory_of(rank), weight});

    std::vector<int> peers;
    for_each_port(unroll(worker), [&](std::size_t, const Port& port, bool is_source) {
      if (!is_source && !port.is_local()) peers.push_back(port.peer);
    });
    std::ranges::sort(peers);
    peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
    first_connection_.push_back(traffic_.connections.size());
    for (const int peer : peers) {
      const Route route = fabric_.route(rank, peer);
      traffic_.connections.push_back({hash_of(std::bit_cast<std::uint64_t>(route.latency.count()), route.staged), worker,
                                      worker_of(peer, channel), static_cast<std::uint32_t>(traffic_.route_links.size()),
                                      static_cast<std::uint32_t>(route.links.size())});
      traffic_.route_links.insert(traffic_.route_links.end(), route.links.begin(), route.links.end());
    }
    if (exact_ && traffic_.connections.size() > max_exact_connections) {
      throw InputError("an exact run holds at most {} connections, and {} on {} ranks and {} channels has more",
                       max_exact_connections, schedule_.algorithm().name, schedule_.ranks(), graph_.channels);
    }
  }

  void colour_all_differently() {
    std::uint64_t next = 0;
    for (auto& colour : traffic_.link_colours) colour = next++;
    for (auto& worker : traffic_.workers) worker.colour = next++;
    for (auto& connection : traffic_.connections) connection.colour = next++;
  }

  /// A worker by the shape of its waves, and a connection by the waves that use it at each end.
  void colour_by_use() {
    for (int worker = 0; worker < std::ssize(traffic_.workers); ++worker) {
      const Unrolled program = unroll(worker);
      std::uint64_t& colour = traffic_.workers[worker].colour;
      for (std::size_t i = 0; i < program.waves.size(); ++i) {
        const Wave& wave = program.waves[i];
        colour = hash_of(colour, wave.lanes, wave.sources, wave.sinks, wave.lag, program.repeats[i]);
      }
      for_each_port(program, [&](std::size_t wave, const Port& port, bool is_source) {
        if (!port.is_local()) connection_at(worker, port, is_source).colour += hash_of(wave, is_source);
      });
    }
  }

  void collect_classes() {
    for (std::size_t link = 0; link < fabric_.links().size(); ++link) {
      const auto [index, is_new] = links_.add(traffic_.link_colours[link]);
      if (is_new) graph_.resources.push_back({fabric_.links()[link].kind, {}});
      graph_.resources[index].capacity.bytes_per_second += fabric_.links()[link].capacity.bytes_per_second;
    }
    const auto resource_of = [&](int link) { return links_.of(traffic_.link_colours[link]); };
    for (int id = 0; id < std::ssize(traffic_.workers); ++id) {
      const auto& worker = traffic_.workers[id];
      const auto [index, is_new] = workers_.add(worker.colour);
      if (is_new) graph_.workers.push_back({rank_of(id), channel_of(id), 0, resource_of(worker.memory), {}, {}});
      graph_.workers[index].members += worker.weight;
    }
    for (const auto& connection : traffic_.connections) {
      const auto [index, is_new] = connections_.add(connection.colour);
      if (is_new) {
        const Route route = fabric_.route(rank_of(connection.from), rank_of(connection.to));
        graph_.connections.push_back({workers_.of(traffic_.workers[connection.from].colour),
                                      workers_.of(traffic_.workers[connection.to].colour), 0, {}, route.latency,
                                      route.staged});
        for (const int link : route.links) graph_.connections.back().resources.push_back(resource_of(link));
      }
      graph_.connections[index].members += traffic_.workers[connection.from].weight;
    }
  }

  void add_tasks(TaskGraph::Worker& worker) {
    const int id = worker_of(worker.rank, worker.channel);
    const Unrolled program = unroll(id);
    worker.waves = program.waves;
    for (std::size_t index = 0; index < program.waves.size(); ++index) {
      const Wave& wave = program.waves[index];
      const auto ports = program.ports_of(wave);
      TaskGraph::Task& task = worker.tasks.emplace_back();
      task.repeats = program.repeats[index];
      for (std::uint32_t i = 0; i < ports.size(); ++i) {
        const Port& port = ports[i];
        if (i < wave.lane_ports()) ++(port.is_local() ? task.local_ports : task.peer_ports);
        if (i % wave.lane_ports() == 0) task.lane_blocks.push_back(port.block);
        if (port.is_local()) continue;
        const int connection = connections_.of(connection_at(id, port, ports[i].is_source).colour);
        if (ports[i].is_source) {
          task.receives.push_back(connection);
        } else {
          task.sends.push_back({connection, port.block});
        }
      }
      graph_.widest_send = std::max(graph_.widest_send, static_cast<int>(task.sends.size()));
      keep_one_of_each(task.receives, std::identity{});
      keep_one_of_each(task.sends, &TaskGraph::Send::connection);
    }
  }

  template <class Item, class Key>
  static void keep_one_of_each(std::vector<Item>& items, Key key) {
    std::ranges::sort(items, {}, key);
    const auto same = [&](const Item& a, const Item& b) { return std::invoke(key, a) == std::invoke(key, b); };
    items.erase(std::unique(items.begin(), items.end(), same), items.end());
  }

  const Schedule& schedule_;
  const Fabric& fabric_;
  bool exact_;
  int variants_;
  ColouredTraffic traffic_;
  std::vector<std::size_t> first_connection_;  // For each worker, where its outgoing connections begin.
  Classes links_;
  Classes workers_;
  Classes connections_;
  TaskGraph graph_;
};

}  // namespace

double TaskGraph::operations() const {
  double total = 0;
  for (const Worker& worker : workers) {
    for (const Task& task : worker.tasks) total += task.repeats * (1.0 + static_cast<double>(task.sends.size()));
  }
  return total;
}

TaskGraph build_task_graph(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail) {
  return Builder(schedule, fabric, channels, detail).build();
}

}  // namespace tutti
