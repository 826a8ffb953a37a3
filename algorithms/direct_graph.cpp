#include "algorithms/direct_graph.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace tutti {

void go_direct(TaskGraph& graph, const DirectForm& form) {
  for (TaskGraph::Worker& worker : graph.workers) {
    std::map<int, std::vector<int>> sent;  // The blocks, by connection.
    std::set<int> received;
    for (const TaskGraph::Task& task : worker.tasks) {
      received.insert(task.receives.begin(), task.receives.end());
      for (const TaskGraph::Send& send : task.sends) {
        std::vector<int>& blocks = sent[send.connection];
        for (int turn = 0; turn < task.repeats * task.parts; ++turn)
          blocks.insert(blocks.end(), send.blocks.begin(), send.blocks.end());
      }
    }
    const std::vector<Port>& ports = form.programs[worker.rank].ports;
    const auto loads =
        static_cast<std::uint32_t>(std::ranges::count_if(ports, [](Port port) { return port.is_source; }));
    Wave moving{};
    moving.lanes = 1;
    moving.sources = loads;
    moving.sinks = static_cast<std::uint32_t>(ports.size()) - loads;
    worker.waves = {moving, Wave{}};
    worker.tasks.assign(2, {});
    worker.tasks[0].lane_blocks = {0};
    for (auto& [connection, blocks] : sent) worker.tasks[0].sends.push_back({connection, std::move(blocks)});
    worker.tasks[1].phase = 1;
    worker.tasks[1].receives.assign(received.begin(), received.end());
    for (TaskGraph::Task& meeting : worker.tasks) meeting.peer_ports = static_cast<double>(form.programs.size() - 1);
  }
}

}  // namespace tutti
