#include "algorithms/traffic.hpp"

#include <algorithm>
#include <bit>

#include "models/error.hpp"
#include "models/hash.hpp"

namespace tutti {
namespace {

constexpr std::size_t max_written_out_uses = 4'000'000;

class Tracer {
 public:
  Tracer(const Schedule& schedule, const Fabric& fabric)
      : schedule_(schedule), fabric_(fabric), latest_to_(schedule.ranks(), -1) {}

  void add_worker(int rank, int channel, int weight, Loops loops) {
    const Unrolled program = schedule_.unroll(rank, channel, loops);
    Traffic::Worker worker{rank, channel, weight, fabric_.memory_of(rank)};
    worker.first_use = static_cast<std::uint32_t>(traffic_.uses.size());
    const auto waves = static_cast<std::uint32_t>(program.waves.size());
    for (Playhead playhead(program.waves.data(), waves, 1); !playhead.done(); playhead.advance()) {
      const Wave& wave = playhead.wave();
      const int repeats = program.repeats[playhead.index()];
      const std::size_t before = traffic_.uses.size();
      for (const Port& port : program.ports_of(wave)) {
        if (port.is_local()) continue;
        // A source holds its peer's rank until every connection exists.
        const int connection = port.is_source ? port.peer : connect(rank, port.peer);
        traffic_.uses.push_back({connection, port.block, playhead.index() & 0x7fffffff, port.is_source});
        if (!port.is_source) traffic_.connections[connection].messages += repeats;
      }
      worker.shape = hash_of(worker.shape, playhead.index(), wave.lanes, wave.sources, wave.sinks, wave.lag, repeats,
                             traffic_.uses.size() - before);
      worker.turns += std::min(repeats, shortest_loop);
    }
    worker.use_count = static_cast<std::uint32_t>(traffic_.uses.size()) - worker.first_use;
    traffic_.workers.push_back(worker);
    if (loops == Loops::written_out && traffic_.uses.size() > max_written_out_uses) {
      throw InputError("{} on {} ranks is too large for an exact run", schedule_.algorithm().name, schedule_.ranks());
    }
  }

  Traffic finish() && {
    std::vector<std::vector<int>> incoming(traffic_.workers.size());
    for (int id = 0; id < std::ssize(traffic_.connections); ++id) incoming[traffic_.connections[id].to].push_back(id);

    std::vector<int> from_rank(schedule_.ranks());
    for (std::size_t id = 0; id < traffic_.workers.size(); ++id) {
      const Traffic::Worker& worker = traffic_.workers[id];
      for (const int connection : incoming[id]) {
        from_rank[traffic_.connections[connection].from % schedule_.ranks()] = connection;
      }
      for (Traffic::Use& use : std::span(traffic_.uses).subspan(worker.first_use, worker.use_count)) {
        if (use.is_source) use.connection = from_rank[use.connection];
        traffic_.connections[use.connection].shape += hash_of(use.wave, use.is_source);
      }
    }
    return std::move(traffic_);
  }

 private:
  /// The connection from the worker that is being added to its counterpart on `peer`.
  int connect(int rank, int peer) {
    const auto worker = static_cast<int>(traffic_.workers.size());
    int& id = latest_to_[peer];
    if (id >= 0 && traffic_.connections[id].from == worker) return id;

    const Route route = fabric_.route(rank, peer);
    std::uint64_t shape = hash_of(std::bit_cast<std::uint64_t>(route.latency.count()), route.staged);
    for (const LinkId link : route.links) {
      shape = hash_of(shape, std::bit_cast<std::uint64_t>(fabric_.links()[link].capacity.bytes_per_second));
    }
    id = static_cast<int>(traffic_.connections.size());
    traffic_.connections.push_back({worker, worker - rank + peer, shape, 0,
                                    static_cast<std::uint32_t>(traffic_.route_links.size()),
                                    static_cast<std::uint32_t>(route.links.size())});
    traffic_.route_links.insert(traffic_.route_links.end(), route.links.begin(), route.links.end());
    return id;
  }

  const Schedule& schedule_;
  const Fabric& fabric_;
  std::vector<int> latest_to_;
  Traffic traffic_;
};

}  // namespace

Traffic trace_traffic(const Schedule& schedule, const Fabric& fabric, int channels, Loops loops) {
  const int distinct = loops == Loops::kept ? std::min(channels, schedule.variants()) : channels;
  Tracer tracer(schedule, fabric);
  for (int channel = 0; channel < distinct; ++channel) {
    const int weight = (channels - channel - 1) / distinct + 1;
    for (int rank = 0; rank < schedule.ranks(); ++rank) tracer.add_worker(rank, channel, weight, loops);
  }
  return std::move(tracer).finish();
}

}  // namespace tutti
