#pragma once

#include "algorithms/task_graph.hpp"
#include "algorithms/token_job.hpp"
#include "sim/flow_network.hpp"
#include "sim/isolation.hpp"

namespace tutti {

/// Plays a dispatch or a combine: each use of a resource is a flow.
class TokenPlayer {
 public:
  /// `shared` are the links that the network has already, for other jobs. A folded job's link stands for all of its
  /// sort among them. Its tokens are those of a Player with that `index`.
  TokenPlayer(const TokenJob& job, FlowNetwork& network, std::span<const TaskGraph::Resource> shared = {},
              int index = 0);

  void start();
  void handle(FlowNetwork::Token token);
  /// Once the network has run: the whole time, and then when each leg started and arrived, in seconds.
  [[nodiscard]] Numbers outcome() const;

 private:
  struct Lane {
    int in_network = 0;
    Bandwidth capacity;
  };
  struct LegState {
    std::size_t awaited = 0;  // Earlier legs, then its own flows, then its arrival.
    std::vector<int> followers = {};
    Seconds started{};
    Seconds arrived{};
  };

  [[nodiscard]] FlowNetwork::Token token_of(int leg, bool arrives) const;
  void start_leg(int leg);
  void end_flow(int leg);

  const TokenJob& job_;
  FlowNetwork& network_;
  int index_;
  std::map<TokenJob::Resource, std::vector<Lane>> lanes_;
  std::vector<LegState> legs_;
};

/// Work for run_isolated(), which gives the player's outcome. Throws InputError if it would take too long.
std::function<Numbers()> simulation_of(TokenJob job);

}  // namespace tutti
