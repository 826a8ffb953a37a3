#include "algorithms/crews.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace tutti {
namespace {

std::vector<TaskGraph::Worker> workers_by_crew(std::vector<TaskGraph::Worker> whole_blocks) {
  std::vector<TaskGraph::Worker> workers;
  for (TaskGraph::Worker& block : whole_blocks) {
    const std::vector<Wave> waves = std::exchange(block.waves, {});
    std::vector<TaskGraph::Task> tasks = std::exchange(block.tasks, {});
    std::map<Crew, std::pair<std::size_t, std::uint32_t>> crews;  // Its worker, and the lag of its first wave.
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      const auto [entry, is_new] = crews.try_emplace(tasks[index].crew, workers.size(), waves[index].lag);
      if (is_new) workers.push_back(block);
      TaskGraph::Worker& worker = workers[entry->second.first];
      worker.waves.emplace_back(waves[index]).lag -= entry->second.second;
      worker.tasks.push_back(std::move(tasks[index]));
    }
  }
  return workers;
}

}  // namespace

// A program with crews has no loops, so the k-th task that sends on a connection meets the k-th that receives.
void split_crews(TaskGraph& graph) {
  const auto has_crews = [](const TaskGraph::Worker& worker) {
    return std::ranges::any_of(worker.tasks, [](const TaskGraph::Task& task) { return task.crew != Crew::all; });
  };
  if (std::ranges::none_of(graph.workers, has_crews)) return;

  const std::vector<TaskGraph::Connection> shared = std::exchange(graph.connections, {});
  std::vector<std::vector<int>> copies(shared.size());
  std::vector<std::size_t> received(shared.size());
  for (TaskGraph::Worker& worker : graph.workers) {
    for (TaskGraph::Task& task : worker.tasks) {
      for (TaskGraph::Send& send : task.sends) {
        graph.connections.push_back(shared[send.connection]);
        send.connection = copies[send.connection].emplace_back(static_cast<int>(graph.connections.size()) - 1);
      }
    }
  }
  for (TaskGraph::Worker& worker : graph.workers) {
    for (TaskGraph::Task& task : worker.tasks) {
      for (int& connection : task.receives) connection = copies[connection].at(received[connection]++);
    }
  }
  graph.workers = workers_by_crew(std::move(graph.workers));
  for (int id = 0; id < std::ssize(graph.workers); ++id) {
    for (const TaskGraph::Task& task : graph.workers[id].tasks) {
      for (const TaskGraph::Send& send : task.sends) graph.connections[send.connection].from = id;
      for (const int connection : task.receives) graph.connections[connection].to = id;
    }
  }
}

}  // namespace tutti
