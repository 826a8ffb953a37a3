#include "algorithms/token_job.hpp"

#include <algorithm>
#include <cmath>

// Rows stream through all hops at once, until the last few must pass them one after the other. Then each rank copies
// or sums what has arrived.
//
//   first hop    ████████████ █
//   second hop   ████████████    █
//   finish                          ███
namespace tutti {
namespace {

/// How many of a rank's tokens a relay waits for before it passes them on.
constexpr double tokens_in_a_batch = 8;

/// Turns rows into times.
class TokenPricer {
 public:
  explicit TokenPricer(const TokenCall& call)
      : call_(call), fabric_(*call.fabric), row_bytes_(static_cast<double>(call.shape.row_bytes(call.phase))) {}

  [[nodiscard]] TokenJob empty_job() const {
    return {&fabric_, call_.costs.blocks,
            call_.costs.launch_latency + std::log2(fabric_.ranks()) * call_.costs.peer_latency};
  }

  [[nodiscard]] TokenJob::Use on_link(LinkId id, double rows) const {
    const Link& link = fabric_.links()[id];
    const bool is_nvlink = link.kind == LinkKind::nvlink || link.kind == LinkKind::nvlink_uplink;
    const double efficiency = link.kind == LinkKind::memory ? 1
                              : is_nvlink                   ? call_.costs.link_efficiency
                                                            : network_efficiency();
    return {id, link.capacity.time_for(rows * row_bytes_ / efficiency)};
  }

  [[nodiscard]] TokenJob::Use on_blocks(int rank, double tokens, double rows) const {
    const Seconds alone = tokens * call_.costs.token_time + call_.costs.block_bandwidth.time_for(rows * row_bytes_);
    return {static_cast<int>(fabric_.links().size()) + rank, alone / call_.costs.blocks};
  }

  [[nodiscard]] TokenJob::Use finish(LinkId memory, double rows) const {
    return on_link(memory, rows * call_.costs.copy_cost);
  }

  [[nodiscard]] Seconds delay(Seconds latency, bool staged, bool is_first_hop) const {
    return latency + (staged ? call_.costs.network_latency : Seconds{}) +
           (is_first_hop ? Seconds{} : call_.costs.relay_latency);
  }

  /// The share of the tokens that passes `hops` hops in turn.
  [[nodiscard]] double last_share(std::size_t hops) const {
    return hops > 1 ? std::min(1.0, tokens_in_a_batch / call_.tokens) : 1;
  }

 private:
  /// From that between two domains towards that among very many.
  [[nodiscard]] double network_efficiency() const {
    const double few = call_.costs.network_efficiency;
    const int others = std::max(1, fabric_.seats().back().domain);
    return 1 / std::lerp(1 / call_.costs.many_peers_efficiency.value_or(few), 1 / few, 1.0 / others);
  }

  const TokenCall& call_;
  const Fabric& fabric_;
  double row_bytes_;
};

Seconds longest_path(const TokenJob& job, bool with_data) {
  std::vector<Seconds> arrivals;
  for (const TokenJob::Leg& leg : job.legs) {
    Seconds start{};
    for (const int earlier : leg.after) start = std::max(start, arrivals[earlier]);
    Seconds busy{};
    for (const TokenJob::Use& use : leg.uses) busy = std::max(busy, use.busy);
    arrivals.push_back(start + (with_data ? busy : Seconds{}) + leg.latency);
  }
  return job.launch + std::ranges::max(arrivals);
}

int append(TokenJob& job, TokenJob::Leg leg) {
  job.legs.push_back(std::move(leg));
  return static_cast<int>(job.legs.size()) - 1;
}

/// One rank's part in one hop.
struct RankHop {
  std::map<LinkId, double> rows = {};
  double sent = 0;
  Seconds delay{};
  std::vector<int> senders = {};
};

}  // namespace

Seconds TokenJob::estimate() const {
  return longest_path(*this, true);
}

Seconds TokenJob::latency() const {
  return longest_path(*this, false);
}

std::map<TokenJob::Resource, Seconds> TokenJob::busy_times() const {
  std::map<Resource, Seconds> times;
  for (const Leg& leg : legs) {
    for (const Use& use : leg.uses) times[use.resource] += use.busy;
  }
  return times;
}

TokenJob TokenCall::folded_job(const TokenLoad& load) const {
  const TokenPricer price(*this);
  TokenJob job = price.empty_job();
  Seconds latest{};
  for (int rank = 0; rank < fabric->ranks(); ++rank) latest = std::max(latest, fabric->start_delay(rank));
  int last = append(job, {.name = "late start", .latency = latest});
  const auto add = [&](std::string_view name, const TokenLoad::Part& part, double share, bool has_tokens,
                       Seconds delay) {
    TokenJob::Leg leg{
        name, -1, {price.on_blocks(0, has_tokens ? share * tokens : 0, share * part.sent)}, delay, {last}};
    for (const auto& [link, rows] : part.links) leg.uses.push_back(price.on_link(link, share * rows));
    last = append(job, std::move(leg));
  };
  const double share = price.last_share(load.hops.size());
  if (share < 1) add("all hops", load.whole, 1 - share, true, {});
  for (const TokenLoad::Hop& hop : load.hops) {
    const bool is_first = &hop == &load.hops.front();
    add(is_first ? "send" : "forward", hop, share, is_first, price.delay(hop.latency, hop.staged, is_first));
  }
  append(job, {"finish", -1, {price.finish(load.received.link, load.received.rows)}, {}, {last}});
  return job;
}

TokenJob TokenCall::exact_job(const TokenCounts& counts) const {
  const TokenPricer price(*this);
  const int ranks = fabric->ranks();
  std::vector<std::vector<RankHop>> hops;
  std::vector<double> received(ranks);
  for (const std::vector<TokenMessage>& messages : counts.hops) {
    if (messages.empty()) continue;
    std::vector<RankHop>& hop = hops.emplace_back(ranks);
    for (const auto& [from, to, rows] : messages) {
      hop[from].sent += rows;
      hop[from].rows[fabric->memory_of(to)] += rows;
      hop[to].senders.push_back(from);
      received[to] += rows;
      if (from == to) continue;
      const Route route = fabric->route(from, to);
      for (const LinkId link : route.links) hop[from].rows[link] += rows;
      hop[from].delay = std::max(hop[from].delay, price.delay(route.latency, route.staged, hops.size() == 1));
    }
  }

  TokenJob job = price.empty_job();
  const auto leg_of = [&](std::size_t hop, int rank, double share, std::vector<int> after) {
    const RankHop& own = hops[hop][rank];
    const double sent = share * own.sent / fabric->speed(rank);
    TokenJob::Leg leg{hop == 0 ? "send" : "forward",
                      rank,
                      {price.on_blocks(rank, hop == 0 ? share * tokens : 0, sent)},
                      {},
                      std::move(after)};
    for (const auto& [link, rows] : own.rows) leg.uses.push_back(price.on_link(link, share * rows));
    return leg;
  };
  const double share = price.last_share(hops.size());
  std::vector<std::vector<int>> awaited(ranks);  // By each rank's next leg.
  for (int rank = 0; rank < ranks; ++rank) {
    const int start = append(job, {.name = "late start", .rank = rank, .latency = fabric->start_delay(rank)});
    awaited[rank] = {start};
    for (std::size_t hop = 0; share < 1 && hop < hops.size(); ++hop) {
      awaited[rank].push_back(append(job, leg_of(hop, rank, 1 - share, {start})));
    }
  }
  for (std::size_t hop = 0; hop < hops.size(); ++hop) {
    const auto first = static_cast<int>(job.legs.size());
    for (int rank = 0; rank < ranks; ++rank) {
      job.legs[append(job, leg_of(hop, rank, share, awaited[rank]))].latency = hops[hop][rank].delay;
    }
    for (int rank = 0; rank < ranks; ++rank) {
      awaited[rank].push_back(first + rank);
      for (const int sender : hops[hop][rank].senders) awaited[rank].push_back(first + sender);
    }
  }
  for (int rank = 0; rank < ranks; ++rank) {
    append(job, {"finish", rank, {price.finish(fabric->memory_of(rank), received[rank])}, {}, awaited[rank]});
  }
  return job;
}

}  // namespace tutti
