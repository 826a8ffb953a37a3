#include "sim/plan/communication.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/token_player.hpp"
#include "sim/token_prediction.hpp"

namespace tutti {
namespace {

constexpr double knot_factor = 4;
constexpr double first_knot_bytes = 1024;
/// Beyond these, time grows in proportion.
constexpr int last_byte_knot = 11;
constexpr int last_token_knot = 7;
/// Enough for a median.
constexpr int planned_routings = 15;

std::optional<CommunicationTime::Way> way_of(LinkKind kind) {
  switch (kind) {
    case LinkKind::memory:
      return std::nullopt;
    case LinkKind::nvlink:
    case LinkKind::nvlink_uplink:
      return CommunicationTime::nvlink;
    case LinkKind::pcie:
    case LinkKind::socket_link:
      return CommunicationTime::pcie;
    case LinkKind::nic:
      return CommunicationTime::nic;
    default:
      return CommunicationTime::network;
  }
}

CommunicationTime time_on(Seconds time, const std::vector<Explanation::BusyLink>& links) {
  CommunicationTime all{time};
  for (const Explanation::BusyLink& link : links) {
    if (const auto way = way_of(link.kind)) all.busy.at(*way) = std::clamp(link.busy, all.busy.at(*way), time);
  }
  return all;
}

/// Between two knots a time is a latency plus a rate, and so linear in the size.
template <class AtKnot>
CommunicationTime interpolate(double size, int last_knot, AtKnot at_knot) {
  if (size <= 1) return at_knot(0);
  const int lower = std::min(last_knot, static_cast<int>(std::log(size) / std::log(knot_factor) + 1e-9));
  const double beyond = size / std::pow(knot_factor, lower);
  if (lower == last_knot || beyond < 1 + 1e-6) return at_knot(lower) * beyond;
  const double share = (beyond - 1) / (knot_factor - 1);
  return at_knot(lower) * (1 - share) + at_knot(lower + 1) * share;
}

/// The group's GPUs, with its share of the uplinks that the other groups cross too.
Fabric fabric_of_group(Topology topology, RankGroup group) {
  // Groups that are a whole domain or more apart look alike, however far that is.
  const int stride = std::min(group.stride, topology.gpus_per_domain());
  const Placement all = place(topology, {.gpus = group.ranks * stride});
  Placement seats;
  for (int rank = 0; rank < group.ranks; ++rank) {
    const Seat& seat = all[static_cast<std::size_t>(rank) * stride];
    const Seat before = rank == 0 ? seat : all[static_cast<std::size_t>(rank - 1) * stride];
    const Seat last = rank == 0 ? Seat{} : seats.back();
    seats.push_back({last.domain + (seat.domain != before.domain ? 1 : 0),
                     last.node + (seat.node != before.node ? 1 : 0), seat.gpu});
  }
  if (topology.network) {
    NetworkSpec& network = *topology.network;
    network.nodes.reset();
    const int apart = std::max(1, group.stride / topology.gpus_per_node);
    network.nodes_per_leaf = std::max(1, network.nodes_per_leaf / apart);
    network.nodes_per_pod = std::max(network.nodes_per_leaf, network.nodes_per_pod / apart);
    const int beside = std::min(group.stride, topology.gpus_per_node);
    if (network.kind != NetworkKind::rail) network.oversubscription *= beside;
  }
  return {std::move(topology), std::move(seats)};
}

}  // namespace

CommunicationTime& CommunicationTime::operator+=(const CommunicationTime& other) {
  time += other.time;
  std::ranges::transform(busy, other.busy, busy.begin(), std::plus());
  return *this;
}

CommunicationTime CommunicationTime::operator*(double times) const {
  CommunicationTime scaled{time * times};
  std::ranges::transform(busy, scaled.busy.begin(), [&](Seconds each) { return each * times; });
  return scaled;
}

CommunicationTime together(std::initializer_list<CommunicationTime> times) {
  CommunicationTime all;
  Seconds longest{};
  Seconds least_waiting(INFINITY);
  for (const CommunicationTime& one : times) {
    all += one;
    longest = std::max(longest, one.time);
    if (one.time > Seconds{}) least_waiting = std::min(least_waiting, one.time - std::ranges::max(one.busy));
  }
  if (longest > Seconds{}) all.time = std::max(longest, std::ranges::max(all.busy) + least_waiting);
  return all;
}

class Communication::Curves {
 public:
  Curves(Topology topology, std::optional<Library> library, const std::optional<std::string>& token_library)
      : topology_(std::move(topology)),
        library_(library.value_or(topology_.default_library())),
        token_library_(token_modes_of(topology_, token_library).front()->library) {}

  [[nodiscard]] const Topology& topology() const { return topology_; }

  [[nodiscard]] bool tokens_cross_the_network() const {
    return token_modes_of(topology_, token_library_).front()->uses_network;
  }

  const CommunicationTime& of_collective(Collective collective, RankGroup group, int knot) {
    const auto key = std::tuple(collective, group, knot);
    if (const auto known = collectives_.find(key); known != collectives_.end()) return known->second;
    auto& predictor = predictors_[{collective, group}];
    if (!predictor)
      predictor =
          predictor_for(fabric_of(group), {.call = {collective, DataType::bf16}, .sizes = {}, .library = library_});
    const Prediction prediction = predictor(static_cast<Bytes>(first_knot_bytes * std::pow(knot_factor, knot)));
    return collectives_[key] = time_on(prediction.time, prediction.links);
  }

  const CommunicationTime& of_tokens(TokenPhase phase, const TokenShape& shape, RankGroup group, int knot) {
    const auto key = std::tuple(shape, group, knot);
    auto known = tokens_.find(key);
    if (known == tokens_.end()) {
      known =
          tokens_
              .emplace(key, simulate_tokens(shape, group, static_cast<int>(std::lround(std::pow(knot_factor, knot)))))
              .first;
    }
    return known->second.at(static_cast<std::size_t>(phase));
  }

 private:
  const Fabric& fabric_of(RankGroup group) {
    const auto known = fabrics_.find(group);
    return (known != fabrics_.end() ? known : fabrics_.emplace(group, fabric_of_group(topology_, group)).first)->second;
  }

  std::array<CommunicationTime, 2> simulate_tokens(const TokenShape& shape, RankGroup group, int tokens) {
    TokenChooser& chooser =
        choosers_
            .try_emplace({shape, group}, fabric_of(group), shape, TokenConstraints{token_library_}, planned_routings)
            .first->second;
    std::vector<TokenJob> jobs;
    std::vector<std::function<Numbers()>> work;
    for (const auto& ways : chooser.contenders(tokens)) {
      work.push_back(simulation_of(jobs.emplace_back(ways.front().call.folded_job(ways.front().median_load()))));
    }
    const std::vector<Numbers> outcomes = run_isolated(work);
    const auto time_of = [&](std::size_t phase) {
      return time_on(Seconds(outcomes[phase].front()), explain_tokens(jobs[phase]).links);
    };
    return {time_of(0), time_of(1)};
  }

  Topology topology_;
  Library library_;
  std::string token_library_;
  std::map<RankGroup, Fabric> fabrics_;
  std::map<std::pair<Collective, RankGroup>, std::function<Prediction(Bytes)>> predictors_;
  std::map<std::pair<TokenShape, RankGroup>, TokenChooser> choosers_;
  std::map<std::tuple<Collective, RankGroup, int>, CommunicationTime> collectives_;
  std::map<std::tuple<TokenShape, RankGroup, int>, std::array<CommunicationTime, 2>> tokens_;
};

Communication::Communication(Topology topology, std::optional<Library> library,
                             const std::optional<std::string>& token_library)
    : curves_(std::make_unique<Curves>(std::move(topology), library, token_library)) {}
Communication::Communication(Communication&&) noexcept = default;
Communication::~Communication() = default;

const Topology& Communication::topology() const {
  return curves_->topology();
}

int Communication::widest_exchange() const {
  return curves_->tokens_cross_the_network() ? max_job_ranks : topology().gpus_per_domain();
}

CommunicationTime Communication::collective(Collective collective, RankGroup group, double bytes) {
  if (group.ranks == 1) return {};
  return interpolate(bytes / first_knot_bytes, last_byte_knot,
                     [&](int knot) { return curves_->of_collective(collective, group, knot); });
}

CommunicationTime Communication::tokens(TokenPhase phase, const TokenShape& shape, RankGroup group, double tokens) {
  if (group.ranks == 1) return {};
  return interpolate(tokens, last_token_knot, [&](int knot) { return curves_->of_tokens(phase, shape, group, knot); });
}

}  // namespace tutti
