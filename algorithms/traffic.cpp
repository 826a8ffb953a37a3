#include "algorithms/traffic.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "models/hash.hpp"
#include "models/workload.hpp"

namespace tutti {
namespace {

// In uses of connections.
constexpr double worth_reducing = 60'000;
constexpr double many_peers = 150;
constexpr double sample_budget = 20'000;
constexpr double limit = 18e6;
constexpr double exact_limit = 4e6;

constexpr int typical_slices = 16;

class Tracer {
 public:
  Tracer(const Schedule& schedule, const Fabric& fabric, Loops loops)
      : schedule_(schedule), fabric_(fabric), loops_(loops), latest_to_(schedule.parties(), -1) {}

  /// Channels [0, `distinct`) of every party, each standing for an equal share of `channels`.
  Traffic trace_all(int channels, int distinct, int rotations) && {
    traffic_.coverage = rotations == 1 ? Traffic::Coverage::complete : Traffic::Coverage::one_rotation;
    traffic_.workers.reserve(static_cast<std::size_t>(distinct) * schedule_.parties());
    for (int channel = 0; channel < distinct; ++channel) {
      const int weight = (channels - channel - 1) / distinct + 1;
      for (int rank = 0; rank < schedule_.parties(); ++rank) {
        add_worker({rank, channel, 1.0 * weight, 1.0 * rotations}, [](const Port&) { return true; });
      }
    }
    join_sources();
    return std::move(traffic_);
  }

  /// `classes` lists the ranks of each colour.
  Traffic trace_samples(const std::vector<std::vector<int>>& classes, int channels, int per_class) && {
    traffic_.coverage = Traffic::Coverage::samples;
    std::vector<int> class_of(schedule_.ranks());
    for (int id = 0; id < std::ssize(classes); ++id) {
      for (const int rank : classes[id]) class_of[rank] = id;
    }
    for (const std::vector<int>& ranks : classes) {
      const std::size_t samples = std::min<std::size_t>(per_class, ranks.size());
      const std::size_t stretch = ranks.size() / samples;
      const double spread = static_cast<double>(ranks.size()) / static_cast<double>(samples);
      for (std::size_t i = 0; i < samples; ++i) {
        const int rank = ranks[i * stretch + hash_of(i) % stretch];
        add_worker({rank, 0, channels * spread, spread}, [](const Port& port) { return !port.is_source; });
        traffic_.workers.back().shape = class_of[rank];
      }
    }
    add_receivers(class_of);
    return std::move(traffic_);
  }

 private:
  template <class Wanted>
  void add_worker(Traffic::Worker worker, Wanted wanted) {
    const int rank = worker.rank;
    const Unrolled program = schedule_.unroll(rank, worker.channel, loops_);
    if (rank < schedule_.ranks()) {
      worker.memory = fabric_.memory_of(rank);
      worker.shape = hash_of(bits_of(fabric_.speed(rank)), bits_of(fabric_.start_delay(rank).count()));
    }
    worker.first_use = static_cast<std::uint32_t>(traffic_.uses.size());
    const auto waves = static_cast<std::uint32_t>(program.waves.size());
    for (Playhead playhead(program.waves.data(), waves, 1); !playhead.done(); playhead.advance()) {
      const Wave& wave = playhead.wave();
      const auto [repeats, parts, crew] = program.counts[playhead.index()];
      const std::size_t before = traffic_.uses.size();
      for (const Port& port : program.ports_of(wave)) {
        if (port.is_local() || !wanted(port)) continue;
        // A source holds its peer's rank until every connection exists.
        const int connection = port.is_source ? port.peer : connect(rank, port.peer);
        traffic_.uses.push_back(
            {connection, static_cast<int>(port.block), playhead.index() & 0x3fffffff, port.is_source, port.part > 0});
        if (port.is_source) continue;
        traffic_.connections[connection].load += static_cast<float>(repeats) * static_cast<float>(parts);
        traffic_.connections[connection].shape += hash_of(2 * playhead.index());
      }
      worker.shape = hash_of(worker.shape + playhead.index(), wave.lanes * 1021 + wave.lag,
                             std::uint64_t{wave.sources} << 32 | wave.sinks,
                             static_cast<std::uint64_t>(repeats) << 32 | parts, traffic_.uses.size() - before);
      const auto breadth = static_cast<int>(1 + (traffic_.uses.size() - before) / 8);
      worker.turns +=
          breadth *
          (repeats >= shortest_loop ? 3 * shortest_loop : repeats * (typical_slices + 2 * static_cast<int>(wave.lag)));
    }
    worker.use_count = static_cast<std::uint32_t>(traffic_.uses.size()) - worker.first_use;
    traffic_.workers.push_back(worker);
  }

  /// The connection from the worker that is being added to its counterpart on `peer`.
  int connect(int rank, int peer) {
    const auto worker = static_cast<int>(traffic_.workers.size());
    int& id = latest_to_[peer];
    if (id >= 0 && traffic_.connections[id].from == worker) return id;

    const Route route = route_between(schedule_, fabric_, rank, peer);
    std::uint64_t shape = bits_of(route.latency.count()) + (route.staged ? 1 : 0);
    for (const LinkId link : route.links)
      shape = std::rotl(shape, 7) * 31 + bits_of(fabric_.links()[link].capacity.bytes_per_second);
    id = static_cast<int>(traffic_.connections.size());
    traffic_.connections.push_back({worker, worker - rank + peer, hash_of(shape), 0,
                                    static_cast<std::uint32_t>(traffic_.route_links.size()),
                                    static_cast<std::uint32_t>(route.links.size())});
    traffic_.route_links.insert(traffic_.route_links.end(), route.links.begin(), route.links.end());
    return id;
  }

  std::span<Traffic::Use> uses_of(const Traffic::Worker& worker) {
    return std::span(traffic_.uses).subspan(worker.first_use, worker.use_count);
  }

  void join_sources() {
    std::vector<int> first_into(traffic_.workers.size(), -1);
    std::vector<int> next_into(traffic_.connections.size());
    for (int id = 0; id < std::ssize(traffic_.connections); ++id) {
      next_into[id] = std::exchange(first_into[traffic_.connections[id].to], id);
    }
    std::vector<int> from_rank(schedule_.parties());
    for (std::size_t worker = 0; worker < traffic_.workers.size(); ++worker) {
      for (int id = first_into[worker]; id >= 0; id = next_into[id]) {
        from_rank[traffic_.connections[id].from % schedule_.parties()] = id;
      }
      for (Traffic::Use& use : uses_of(traffic_.workers[worker])) {
        if (!use.is_source) continue;
        use.connection = from_rank[use.connection];
        traffic_.connections[use.connection].shape += hash_of(2 * use.wave + 1);
      }
    }
  }

  /// The first connection of each shape gets its real receiver, with no weight, and the others end there too.
  void add_receivers(const std::vector<int>& class_of) {
    std::unordered_map<std::uint64_t, int> receivers;
    for (int id = 0; id < std::ssize(traffic_.connections); ++id) {
      Traffic::Connection& connection = traffic_.connections[id];
      const int sender = traffic_.workers[connection.from].rank;
      const int peer = connection.to - connection.from + sender;
      const auto [receiver, is_new] = receivers.try_emplace(hash_of(connection.shape, class_of[sender], class_of[peer]),
                                                            static_cast<int>(traffic_.workers.size()));
      connection.to = receiver->second;
      if (!is_new) continue;
      add_worker({peer, 0, 0, 0}, [&](const Port& port) { return port.is_source && port.peer == sender; });
      traffic_.workers.back().shape = class_of[peer];
      for (Traffic::Use& use : uses_of(traffic_.workers.back())) use.connection = id;
    }
  }

  const Schedule& schedule_;
  const Fabric& fabric_;
  Loops loops_;
  std::vector<int> latest_to_;
  Traffic traffic_;
};

/// From a rank in the middle, which is no root and no leader.
double uses_per_rank(const Schedule& schedule, Loops loops) {
  const int typical = (schedule.root() + schedule.ranks() / 2 + 1) % schedule.ranks();
  const Unrolled program = schedule.unroll(typical, 0, loops);
  return 1.0 + static_cast<double>(std::ranges::count(program.ports, false, &Port::is_local));
}

std::vector<std::vector<int>> alike_ranks(const Schedule& schedule, const Fabric& fabric) {
  std::unordered_map<std::uint64_t, std::size_t> numbers;
  std::vector<std::vector<int>> classes;
  for (int rank = 0; rank < schedule.ranks(); ++rank) {
    const auto kind = schedule.algorithm().kind_of;
    const std::uint64_t colour = hash_of(fabric.symmetry_of(rank), kind(rank, schedule.ranks()));
    const auto [entry, is_new] = numbers.try_emplace(colour, classes.size());
    if (is_new) classes.emplace_back();
    classes[entry->second].push_back(rank);
  }
  return classes;
}

bool domains_look_alike_from_every_rank(const Layout& layout, const Fabric& fabric) {
  for (int domain = 0; domain < layout.domains(); ++domain) {
    const int start = layout.domain_starts[domain];
    for (int rank = start; rank < layout.domain_starts[domain + 1]; ++rank) {
      if (fabric.symmetry_of(rank) != fabric.symmetry_of(start)) return false;
    }
  }
  return true;
}

}  // namespace

Route route_between(const Schedule& schedule, const Fabric& fabric, int from, int to) {
  const int far_end = std::max(from, to) - schedule.ranks();
  if (far_end < 0) return fabric.route(from, to);
  const Reducer reducer = far_end < schedule.layout().domains() ? Reducer::nvswitch : Reducer::network;
  return from < to ? fabric.route_to(reducer, from) : fabric.route_from(reducer, to);
}

Traffic trace_traffic(const Schedule& schedule, const Fabric& fabric, int channels, Detail detail) {
  const Algorithm& algorithm = schedule.algorithm();
  const Loops loops = loops_for(detail);
  const bool exact = detail == Detail::exact;
  int distinct = exact ? channels : std::min(channels, schedule.variants());
  int rotations = 1;
  const double each = uses_per_rank(schedule, loops);
  const auto total = [&] { return each * schedule.ranks() * distinct; };

  // A rank with few peers is a poor sample: it may meet a fault or a full uplink that most miss, or miss it.
  const bool may_sample = detail == Detail::rough || (!exact && each > many_peers);
  if (may_sample && total() > worth_reducing && algorithm.kind_of != nullptr && !has_root(schedule.collective())) {
    const std::vector<std::vector<int>> classes = alike_ranks(schedule, fabric);
    const auto count = static_cast<double>(classes.size());
    if (8 * count <= schedule.ranks() && each * count <= limit / 8) {
      const int per_class = static_cast<int>(std::clamp(sample_budget / each / count, 1.0, 64.0));
      return Tracer(schedule, fabric, loops).trace_samples(classes, channels, per_class);
    }
  }
  if (!exact && total() > 4 * worth_reducing && channels % schedule.variants() == 0 &&
      domains_look_alike_from_every_rank(schedule.layout(), fabric)) {
    rotations = schedule.variants() / algorithm.shapes;
    distinct = algorithm.shapes;
  }
  if (total() > (exact ? exact_limit : limit)) {
    throw TooLarge("{} on {} ranks has {:.0f} million sends and receives to hold, and the limit is {:.0f} million{}",
                   algorithm.name, schedule.ranks(), total() / 1e6, (exact ? exact_limit : limit) / 1e6,
                   exact ? " with --exact" : "");
  }
  return Tracer(schedule, fabric, loops).trace_all(channels, distinct, rotations);
}

}  // namespace tutti
