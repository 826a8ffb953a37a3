#include "algorithms/task_graph.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <map>
#include <unordered_map>

#include "algorithms/folding.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

/// Loops are played in full up to this many operations for each slice.
constexpr double loop_budget = 4'000;

/// For each item, the number of its colour in order of first appearance.
std::vector<int> number_colours(const std::vector<std::uint64_t>& colours) {
  std::unordered_map<std::uint64_t, int> numbers;
  std::vector<int> classes(colours.size());
  std::ranges::transform(colours, classes.begin(), [&](std::uint64_t colour) {
    return numbers.try_emplace(colour, static_cast<int>(numbers.size())).first->second;
  });
  return classes;
}

/// Makes one item of the graph from each colour.
class Builder {
 public:
  Builder(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail)
      : schedule_(schedule),
        fabric_(fabric),
        loops_(loops_for(detail)),
        traffic_(trace_traffic(schedule, fabric, channels, detail)) {
    graph_.detail = detail;
    graph_.channels = channels;
    graph_.blocks = schedule.blocks();
    if (fabric.topology().network) graph_.proxy = fabric.topology().network->proxy;
    graph_.cache_bandwidth = fabric.topology().device.cache_bandwidth;
    const Colouring colours =
        detail == Detail::exact ? colour_all_differently(traffic_, fabric) : colour_alike(traffic_, fabric);
    resource_of_ = number_colours(colours.links);
    worker_of_ = number_colours(colours.workers);
    connection_of_ = number_colours(colours.connections);
  }

  /// Links stay together only where they do in both.
  void share_links_with(Builder& other) {
    std::vector<std::uint64_t> colours(resource_of_.size());
    std::ranges::transform(resource_of_, other.resource_of_, colours.begin(), hash_of<int, int>);
    resource_of_ = other.resource_of_ = number_colours(colours);
    alone_ = other.alone_ = false;
  }

  TaskGraph build() && {
    add_resources();
    add_workers();
    add_connections();
    if (alone_) drop_redundant_crossings();
    add_messages();
    if (alone_) cut_long_loops();
    return std::move(graph_);
  }

 private:
  void add_resources() {
    for (std::size_t id = 0; id < fabric_.links().size(); ++id) {
      const Link& link = fabric_.links()[id];
      if (resource_of_[id] == std::ssize(graph_.resources))
        graph_.resources.push_back({link.kind, {}, 0, static_cast<LinkId>(id)});
      TaskGraph::Resource& resource = graph_.resources[resource_of_[id]];
      resource.capacity.bytes_per_second += link.capacity.bytes_per_second;
      ++resource.members;
    }
  }

  void add_workers() {
    for (std::size_t id = 0; id < traffic_.workers.size(); ++id) {
      const Traffic::Worker& worker = traffic_.workers[id];
      if (worker_of_[id] == std::ssize(graph_.workers)) graph_.workers.push_back(first_of_its_class(worker));
      graph_.workers[worker_of_[id]].members += worker.weight;
    }
  }

  TaskGraph::Worker first_of_its_class(const Traffic::Worker& worker) {
    const Unrolled program = schedule_.unroll(worker.rank, worker.channel, loops_);
    std::vector<TaskGraph::Task> tasks(program.waves.size());
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      const Wave& wave = program.waves[index];
      const auto ports = program.ports_of(wave);
      TaskGraph::Task& task = tasks[index];
      task.phase = index;
      task.repeats = task.played = program.counts[index].repeats;
      task.parts = program.counts[index].parts;
      task.all_parts = std::max(task.parts, static_cast<int>(ports.back().part) + 1);
      task.crew = program.counts[index].crew;
      task.peer_ports = static_cast<double>(std::ranges::count(ports.first(wave.lane_ports()), false, &Port::is_local));
      for (std::size_t i = 0; i < ports.size(); i += wave.lane_ports())
        task.lane_blocks.push_back(static_cast<int>(ports[i].block));
      const auto sends = std::ranges::count_if(ports, [](Port port) { return !port.is_local() && !port.is_source; });
      if (worker.memory >= 0) graph_.widest_send = std::max(graph_.widest_send, static_cast<int>(sends));
    }
    graph_.most_parts = std::max(graph_.most_parts, program.most_parts);
    if (worker.memory < 0) return {worker.rank, worker.channel, 0, -1, program.waves, std::move(tasks)};
    graph_.uses_scratch = graph_.uses_scratch || program.uses_scratch;
    return {worker.rank,
            worker.channel,
            0,
            resource_of_[worker.memory],
            program.waves,
            std::move(tasks),
            fabric_.speed(worker.rank),
            fabric_.start_delay(worker.rank)};
  }

  [[nodiscard]] TaskGraph::Connection first_of_its_class(const Traffic::Connection& connection) const {
    const int from = traffic_.workers[connection.from].rank;
    const int to = traffic_.workers[connection.to].rank;
    const Route route = route_between(schedule_, fabric_, from, to);
    const bool meets_nvswitch = !route.staged && std::max(from, to) >= schedule_.ranks();
    const Topology& node = fabric_.topology().type_of(fabric_.seats()[std::min(from, to)].node);
    return {.from = worker_of_[connection.from],
            .to = worker_of_[connection.to],
            .crossings = {},
            .latency = route.latency,
            .staged = route.staged,
            .holds_sender = !route.staged && from < schedule_.ranks(),
            .efficiency = meets_nvswitch ? node.nvlink->reduce_efficiency : 1};
  }

  void add_connections() {
    for (std::size_t id = 0; id < traffic_.connections.size(); ++id) {
      const Traffic::Connection& connection = traffic_.connections[id];
      const Traffic::Worker& sender = traffic_.workers[connection.from];
      if (connection_of_[id] == std::ssize(graph_.connections)) {
        graph_.connections.push_back(first_of_its_class(connection));
        examples_.push_back(static_cast<int>(id));
      }
      auto& crossings = graph_.connections[connection_of_[id]].crossings;
      for (const LinkId link : traffic_.route_of(connection)) {
        const int resource = resource_of_[link];
        auto crossing = std::ranges::find(crossings, resource, &TaskGraph::Crossing::resource);
        if (crossing == crossings.end()) crossing = crossings.insert(crossing, {resource, 0, {}});
        crossing->members += sender.weight;
        double& limit = crossing->limit.bytes_per_second;
        limit = std::min(limit + sender.spread * fabric_.links()[link].capacity.bytes_per_second,
                         graph_.resources[resource].capacity.bytes_per_second);
      }
    }
  }

  /// Of resources that carry the very same traffic, such as a NIC and its PCIe link, only the slowest matters.
  void drop_redundant_crossings() {
    std::vector<std::uint64_t> loads(graph_.resources.size());
    for (std::size_t id = 0; id < graph_.connections.size(); ++id) {
      for (const TaskGraph::Crossing& crossing : graph_.connections[id].crossings) {
        loads[crossing.resource] +=
            hash_of(id, std::llround(crossing.members * 1024), graph_.resources[crossing.resource].members);
      }
    }
    std::map<std::uint64_t, int> slowest;
    const auto capacity = [&](int resource) { return graph_.resources[resource].capacity.bytes_per_second; };
    for (int resource = 0; resource < std::ssize(loads); ++resource) {
      int& kept = slowest.try_emplace(loads[resource], resource).first->second;
      if (capacity(resource) < capacity(kept)) kept = resource;
    }
    for (TaskGraph::Connection& connection : graph_.connections) {
      std::erase_if(connection.crossings, [&](const TaskGraph::Crossing& crossing) {
        return slowest[loads[crossing.resource]] != crossing.resource;
      });
    }
  }

  void add_messages() {
    for (std::size_t id = 0; id < traffic_.workers.size(); ++id) {
      for (const Traffic::Use& use : traffic_.uses_of(traffic_.workers[id])) {
        const int connection = connection_of_[use.connection];
        if (examples_[connection] != use.connection) continue;
        TaskGraph::Task& task = graph_.workers[worker_of_[id]].tasks[use.wave];
        if (use.is_source) {
          if (!use.continues) task.receives.push_back(connection);
        } else if (use.continues) {
          const auto is_it = [&](const TaskGraph::Send& send) { return send.connection == connection; };
          std::find_if(task.sends.rbegin(), task.sends.rend(), is_it)->blocks.push_back(use.block);
        } else {
          task.sends.push_back({connection, {use.block}});
          TaskGraph::Connection& way = graph_.connections[connection];
          const bool has_many_peers = std::ssize(task.lane_blocks) * task.parts > task.all_parts;
          if (way.staged && has_many_peers) way.efficiency = graph_.proxy.many_peers_efficiency;
          task.stores_into_peer = task.stores_into_peer || (way.holds_sender && !graph_.workers[way.to].is_switch());
        }
      }
    }
  }

  template <class Visit>
  void for_each_task(Visit visit) {
    for (TaskGraph::Worker& worker : graph_.workers) std::ranges::for_each(worker.tasks, visit);
  }

  void cut_long_loops() {
    const double operations = graph_.operations();
    if (operations <= loop_budget) return;
    int longest = 1;
    for_each_task([&](const TaskGraph::Task& task) { longest = std::max(longest, task.repeats); });
    const int turns = std::max(1, static_cast<int>(longest * loop_budget / operations / shortest_loop)) * shortest_loop;

    std::vector<int> unmatched(graph_.connections.size());
    for_each_task([&](const TaskGraph::Task& task) {
      for (const int connection : task.receives) unmatched[connection] -= std::min(task.repeats, turns);
      for (const TaskGraph::Send& send : task.sends) unmatched[send.connection] += std::min(task.repeats, turns);
    });
    if (std::ranges::any_of(unmatched, [](int messages) { return messages != 0; })) return;
    for_each_task([&](TaskGraph::Task& task) { task.played = std::min(task.repeats, turns); });
  }

  const Schedule& schedule_;
  const Fabric& fabric_;
  Loops loops_;
  bool alone_ = true;
  Traffic traffic_;
  std::vector<int> resource_of_;
  std::vector<int> worker_of_;
  std::vector<int> connection_of_;
  std::vector<int> examples_;  // For each connection of the graph, the first of its members.
  TaskGraph graph_;
};

}  // namespace

double TaskGraph::operations() const {
  double total = 0;
  for (const Worker& worker : workers) {
    for (const Task& task : worker.tasks) {
      std::size_t each_turn = 1;
      for (const Send& send : task.sends) each_turn += connections[send.connection].crossings.size();
      total += task.played * static_cast<double>(each_turn);
    }
  }
  return total;
}

TaskGraph build_task_graph(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail) {
  return Builder(schedule, fabric, channels, detail).build();
}

std::vector<TaskGraph> build_task_graphs(std::span<const std::pair<const Schedule*, int>> schedules,
                                         const Fabric& fabric, Detail detail) {
  std::list<Builder> builders;
  for (const auto& [schedule, channels] : schedules) builders.emplace_back(*schedule, fabric, channels, detail);
  for (int pass = 0; pass < 2; ++pass) {  // The first collects every split in one builder; the second hands them out.
    for (Builder& builder : builders) builders.front().share_links_with(builder);
  }
  std::vector<TaskGraph> graphs;
  for (Builder& builder : builders) graphs.push_back(std::move(builder).build());
  return graphs;
}

}  // namespace tutti
