#include "sim/token_player.hpp"

#include "models/error.hpp"
#include "sim/player.hpp"

namespace tutti {
namespace {

constexpr std::size_t most_token_flows = 100'000;
/// A use is a time, so a link that nothing else uses may have any capacity.
constexpr Bandwidth own_link_capacity{1e15};

}  // namespace

TokenPlayer::TokenPlayer(const TokenJob& job, FlowNetwork& network, std::span<const TaskGraph::Resource> shared,
                         int index)
    : job_(job), network_(network), index_(index), legs_(job.legs.size()) {
  const std::vector<Link>& links = job.fabric->links();
  const bool is_folded = job.legs.front().rank < 0;
  for (const auto& entry : job.busy_times()) {
    const TokenJob::Resource resource = entry.first;
    std::vector<Lane>& lanes = lanes_[resource];
    for (int id = 0; job.is_link(resource) && id < std::ssize(shared); ++id) {
      const TaskGraph::Resource& other = shared[id];
      if (is_folded ? sort_of(links[other.example]) != sort_of(links[resource]) : other.example != resource) continue;
      const double claims = is_folded ? 1.0 * job.blocks * other.members : 1.0 * job.blocks / job.fabric->ranks();
      lanes.push_back({network.add_lane(id, claims, other.capacity), other.capacity});
    }
    if (lanes.empty()) {
      lanes.push_back({network.add_lane(network.add_link(own_link_capacity), 1, own_link_capacity), own_link_capacity});
    }
  }
  for (int leg = 0; leg < std::ssize(legs_); ++leg) {
    legs_[leg].awaited = job.legs[leg].after.size();
    for (const int earlier : job.legs[leg].after) legs_[earlier].followers.push_back(leg);
  }
}

FlowNetwork::Token TokenPlayer::token_of(int leg, bool arrives) const {
  return (FlowNetwork::Token{2} * leg + (arrives ? 1 : 0)) * Player::max_players + index_;
}

void TokenPlayer::start() {
  for (int leg = 0; leg < std::ssize(legs_); ++leg) {
    if (job_.legs[leg].after.empty()) start_leg(leg);
  }
}

void TokenPlayer::start_leg(int leg) {
  legs_[leg].started = network_.now();
  legs_[leg].awaited = 1;
  for (const TokenJob::Use& use : job_.legs[leg].uses) {
    for (const Lane& lane : lanes_.at(use.resource)) {
      ++legs_[leg].awaited;
      network_.start_flow(lane.in_network, use.busy.count() * lane.capacity.bytes_per_second, token_of(leg, false));
    }
  }
  end_flow(leg);
}

void TokenPlayer::end_flow(int leg) {
  if (--legs_[leg].awaited == 0) network_.set_timer(network_.now() + job_.legs[leg].latency, token_of(leg, true));
}

void TokenPlayer::handle(FlowNetwork::Token token) {
  const auto leg = static_cast<int>(token / Player::max_players / 2);
  if (token != token_of(leg, true)) return end_flow(leg);
  legs_[leg].arrived = network_.now();
  for (const int follower : legs_[leg].followers) {
    if (--legs_[follower].awaited == 0) start_leg(follower);
  }
}

Numbers TokenPlayer::outcome() const {
  Numbers numbers = {0};
  for (const LegState& leg : legs_) {
    numbers.insert(numbers.end(), {(job_.launch + leg.started).count(), (job_.launch + leg.arrived).count()});
    numbers.front() = std::max(numbers.front(), numbers.back());
  }
  return numbers;
}

std::function<Numbers()> simulation_of(TokenJob job) {
  std::size_t flows = 0;
  for (const TokenJob::Leg& leg : job.legs) flows += leg.uses.size();
  if (flows > most_token_flows) {
    throw InputError("this needs {} flows at once, and the limit is {}; leave out --exact", flows, most_token_flows);
  }
  return [job = std::move(job)] {
    const auto network = make_flow_network(job.estimate());
    TokenPlayer player(job, *network);
    player.start();
    network->run([&](FlowNetwork::Token token) { player.handle(token); });
    return player.outcome();
  };
}

}  // namespace tutti
