#include "algorithms/job.hpp"

#include <algorithm>
#include <cmath>

namespace tutti {

double Job::slice_bytes(int block, int channel, std::uint32_t slice) const {
  if (graph->detail == Detail::exact) return slicing.bytes_at(block, slicing.offset_in_block(channel, slice));
  return static_cast<double>(slicing.total_bytes) / graph->blocks / slicing.channels / slicing.slices;
}

Seconds Job::launch() const {
  // Tutti sets its channels up one by one. NCCL's start at once, and a call waits for the latest.
  const double channels = costs->library == Library::tutti ? slicing.channels : std::log2(slicing.channels);
  return costs->launch_latency + channels * costs->channel_latency + style.sends * costs->send_latency;
}

Seconds Job::latency_of(const TaskGraph::Worker& worker, const TaskGraph::Task& task) const {
  if (worker.is_switch()) return {};
  const ProtocolCosts& of_protocol = costs->of(protocol);
  if (costs->library == Library::tutti) return of_protocol.step_latency + task.peer_ports * of_protocol.peer_latency;
  // NCCL polls its peers all at once, but copies one part after another. Only a step that sends needs a fence.
  const bool fences = protocol == Protocol::simple && !task.sends.empty();
  return (fences ? of_protocol.step_latency : Seconds{}) + (task.all_parts - 1) * of_protocol.peer_latency;
}

// With flags in the data, NCCL's threads meet at a barrier only after they have stored it.
Seconds Job::aftermath() const {
  return costs->library != Library::tutti && protocol != Protocol::simple ? costs->of(protocol).step_latency
                                                                          : Seconds{};
}

Bandwidth Job::copy_rate(const TaskGraph::Worker& worker, std::size_t index) const {
  const Bandwidth whole_block = costs->of(protocol).block_bandwidth * worker.speed;
  if (costs->library == Library::tutti) return whole_block;

  // NCCL's threads wait for their loads, so a step is priced as a plain copy and a little for each further port.
  const Wave& wave = worker.waves[index];
  const TaskGraph::Task& task = worker.tasks[index];
  const double share = style.crew_shares.at(static_cast<std::size_t>(task.crew));
  const Bandwidth crew = whole_block * share;
  Seconds each_byte = crew.time_for(2 + (wave.sinks - 1.0) * costs->fan_out_cost);
  if (task.stores_into_peer && costs->store_bandwidth) {
    const Bandwidth stores = *costs->store_bandwidth * (worker.speed * std::min(1.0, 2 * share));  // Half are enough.
    each_byte = std::max(each_byte, stores.time_for(style.frame.overhead()));
  }
  each_byte += crew.time_for((wave.sources - 1.0) * (style.byte_type ? costs->byte_reduce_cost : costs->reduce_cost));
  return {traffic_factor(wave, task) / task.parts * (style.lanes_apart ? wave.lanes : 1) / each_byte.count()};
}

double Job::traffic_factor(const Wave& wave, const TaskGraph::Task& task) const {
  return task.parts * (wave.lane_ports() + task.peer_ports * (style.frame.overhead() - 1));
}

double Job::wire_bytes(const TaskGraph::Connection& connection, int resource, double payload) const {
  double bytes = payload * style.frame.overhead();
  if (!connection.staged) {
    const double in_tree = style.is_uneven_tree ? costs->tree_efficiency : 1;
    return bytes / (connection.efficiency * costs->of(protocol).link_efficiency * in_tree);
  }
  if (!has_proxy(connection)) return bytes;
  bytes /= connection.efficiency;
  const TaskGraph::Resource& links = graph->resources[resource];
  if (links.kind != LinkKind::nic && links.kind != LinkKind::pcie) return bytes;
  Seconds busy = graph->proxy.message_time;
  if (protocol == Protocol::ll && graph->proxy.ll_bandwidth) {
    busy = std::max(busy, graph->proxy.ll_bandwidth->time_for(payload));
  }
  return std::max(bytes, busy.count() * links.capacity.bytes_per_second / links.members);
}

Seconds Job::delay_of(const TaskGraph::Connection& connection, double payload) const {
  Seconds delay = connection.latency + costs->of(protocol).signal_latency;
  if (protocol == Protocol::simple) delay += (style.pieces - 1) * costs->piece_latency;
  if (!has_proxy(connection)) return delay;
  const ProxyCosts& proxy = graph->proxy;
  if (protocol == Protocol::simple) delay += proxy.flush_latency;
  if (proxy.eager_limit && payload * style.frame.overhead() > static_cast<double>(*proxy.eager_limit)) {
    delay += 2 * connection.latency;
  }
  return delay;
}

ResourceTimes::ResourceTimes(const Job& job) : resources_(job.graph->resources.size()), in_slice_(resources_) {
  const TaskGraph& graph = *job.graph;
  const double bytes = job.slice_bytes(0, 0, 0);
  for (const TaskGraph::Worker& worker : graph.workers) {
    if (worker.tasks.empty()) continue;
    by_task_.resize(std::max(by_task_.size(), (worker.tasks.back().phase + 1) * resources_));
    for (std::size_t index = 0; index < worker.tasks.size(); ++index) {
      const TaskGraph::Task& task = worker.tasks[index];
      const Wave& wave = worker.waves[index];
      const auto load = [&](int resource, double amount) {
        const Seconds time = graph.resources[resource].capacity.time_for(amount * job.copies());
        by_task_[task.phase * resources_ + resource] += time;
        in_slice_[resource] += task.repeats * time;
      };
      if (!worker.is_switch())
        load(worker.memory, worker.members * wave.lanes * bytes * job.traffic_factor(wave, task));
      for (const TaskGraph::Send& send : task.sends) {
        const TaskGraph::Connection& connection = graph.connections[send.connection];
        const double messages = 1.0 * job.style.pieces / job.pieces_in_message(connection);
        const double payload = bytes * task.parts * static_cast<double>(send.blocks.size()) / messages;
        for (const TaskGraph::Crossing& crossing : connection.crossings) {
          load(crossing.resource, crossing.members * messages * job.wire_bytes(connection, crossing.resource, payload));
        }
      }
    }
  }
  busiest_in_slice_ = std::ranges::max(in_slice_);
}

Seconds ResourceTimes::busiest_in_turn(std::size_t index) const {
  return std::ranges::max(std::span(by_task_).subspan(index * resources_, resources_));
}

}  // namespace tutti
