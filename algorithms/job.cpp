#include "algorithms/job.hpp"

#include <algorithm>
#include <cmath>

namespace tutti {
namespace {

/// Near a tie between two limits both are felt, so more thread blocks still help once memory is the tighter one.
Seconds soft_max(Seconds a, Seconds b) {
  const auto fourth_power = [](Seconds time) { return time.count() * time.count() * time.count() * time.count(); };
  return Seconds(std::sqrt(std::sqrt(fourth_power(a) + fourth_power(b))));
}

/// The time for each byte that one of Tutti's thread blocks moves, by its own limit and by its share of the memory's.
struct Limits {
  Seconds block;
  Seconds memory;
};

Limits limits_of(const Job& job, const TaskGraph::Worker& worker) {
  const Style& style = job.style;
  const ProtocolCosts& costs = job.kernel_costs();
  const double plain = 1 + style.stored * job.costs->store_cost;
  Seconds block = (costs.block_bandwidth * (worker.speed * style.crew_shares[0]))
                      .time_for(plain + style.missed * job.costs->miss_cost);
  if (style.kernel == Kernel::direct) {  // While one block waits, others use the memory.
    block += style.direct_steps * costs.step_latency /
             std::max(1.0, job.slice_bytes(0, 0, 0) * worker.waves.front().lane_ports());
  }
  const TaskGraph::Resource& memories = job.graph->resources[worker.memory];
  const double blocks = 1.0 * style.sharers * job.slicing.channels;
  Seconds memory = memories.capacity.time_for(blocks * memories.members * style.missed);
  if (const std::optional<Bandwidth> cache = job.graph->cache_bandwidth)
    memory = soft_max(memory, cache->time_for(blocks * plain));
  const double softness = soft_max(block, memory) / std::max(block, memory);
  return {block * softness, memory * softness};
}

}  // namespace

double Job::slice_bytes(int block, int channel, std::uint32_t slice) const {
  if (graph->detail == Detail::exact && style.kernel != Kernel::direct)
    return slicing.bytes_at(block, slicing.offset_in_block(channel, slice));
  return static_cast<double>(slicing.total_bytes) / graph->blocks / slicing.channels / slicing.slices;
}

Seconds Job::launch() const {
  // A call waits for the latest of its channels to start, and ranks that share a GPU hold up each other's.
  const double channels = std::log2(slicing.channels) * style.sharers;
  return costs->launch_latency + channels * costs->channel_latency + style.sends * costs->send_latency +
         style.phases * kernel_costs().start_latency;
}

Seconds Job::latency_of(const TaskGraph::Worker& worker, const TaskGraph::Task& task) const {
  if (worker.is_switch()) return {};
  const ProtocolCosts& of_protocol = kernel_costs();
  if (style.kernel == Kernel::direct) return std::log2(1 + task.peer_ports) * of_protocol.peer_latency;
  if (style.kernel == Kernel::lone_hop) {  // It has threads for each of its lanes' peers.
    return of_protocol.step_latency +
           task.peer_ports * static_cast<double>(task.lane_blocks.size()) * task.parts * of_protocol.peer_latency;
  }
  if (costs->library == Library::tutti) return of_protocol.step_latency + task.peer_ports * of_protocol.peer_latency;
  // NCCL polls its peers all at once, but copies one part after another. Only a step that sends needs a fence.
  const bool fences = protocol == Protocol::simple && !task.sends.empty();
  return (fences ? of_protocol.step_latency : Seconds{}) + (task.all_parts - 1) * of_protocol.peer_latency;
}

// With flags in the data, NCCL's threads meet at a barrier only after they have stored it.
Seconds Job::aftermath() const {
  return costs->library != Library::tutti && protocol != Protocol::simple ? kernel_costs().step_latency : Seconds{};
}

Bandwidth Job::copy_rate(const TaskGraph::Worker& worker, std::size_t index) const {
  if (costs->library == Library::tutti) return {1 / limits_of(*this, worker).block.count()};

  // NCCL's threads wait for their loads, so a step is priced as a plain copy and a little for each further port.
  const Wave& wave = worker.waves[index];
  const TaskGraph::Task& task = worker.tasks[index];
  const double share = style.crew_shares.at(static_cast<std::size_t>(task.crew));
  const Bandwidth crew = kernel_costs().block_bandwidth * worker.speed * share;
  Seconds each_byte = crew.time_for(2 + (wave.sinks - 1.0) * costs->fan_out_cost);
  if (task.stores_into_peer && costs->store_bandwidth) {
    const Bandwidth stores = *costs->store_bandwidth * (worker.speed * std::min(1.0, 2 * share));  // Half are enough.
    each_byte = std::max(each_byte, stores.time_for(style.frame.overhead()));
  }
  each_byte += crew.time_for((wave.sources - 1.0) * (style.byte_type ? costs->byte_reduce_cost : costs->reduce_cost));
  return {traffic_factor(wave, task) / task.parts * (style.lanes_apart ? wave.lanes : 1) / each_byte.count()};
}

double Job::memory_weight(const TaskGraph::Worker& worker) const {
  if (costs->library != Library::tutti) return 1;
  const TaskGraph::Resource& memories = graph->resources[worker.memory];
  return limits_of(*this, worker).memory /
         memories.capacity.time_for(1.0 * style.sharers * slicing.channels * memories.members);
}

Job::Accesses Job::accesses() const {
  double all = 0;
  double stores = 0;
  for (const TaskGraph::Worker& worker : graph->workers) {
    for (std::size_t index = 0; !worker.is_switch() && index < worker.tasks.size(); ++index) {
      const TaskGraph::Task& task = worker.tasks[index];
      const Wave& wave = worker.waves[index];
      const double blocks = worker.members * task.repeats * wave.lanes * traffic_factor(wave, task);
      all += blocks;
      stores += blocks * wave.sinks / std::max(wave.lane_ports(), 1U);
    }
  }
  return {all / graph->channels * static_cast<double>(slicing.total_bytes) / graph->blocks, all > 0 ? stores / all : 0};
}

double Job::traffic_factor(const Wave& wave, const TaskGraph::Task& task) const {
  return task.parts * (wave.lane_ports() + task.peer_ports * (style.frame.overhead() - 1));
}

double Job::wire_bytes(const TaskGraph::Connection& connection, int resource, double payload) const {
  double bytes = payload * style.frame.overhead();
  if (!connection.staged) {
    const double in_tree = style.is_uneven_tree ? costs->tree_efficiency : 1;
    return bytes / (connection.efficiency * kernel_costs().link_efficiency * in_tree);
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
  Seconds delay = connection.latency + kernel_costs().signal_latency;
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
    const double weight = worker.is_switch() ? 0 : job.memory_weight(worker);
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
        load(worker.memory, weight * worker.members * wave.lanes * bytes * job.traffic_factor(wave, task));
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
