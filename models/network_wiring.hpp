#pragma once

#include <map>

#include "models/placement.hpp"
#include "models/wiring.hpp"

namespace tutti {

/// Adds the switches of the network, each when a NIC first needs it.
///
///               core                   With three tiers. A dragonfly has groups in place of spines and core.
///         ┌──────┴──────┐
///      spine 0       spine 1           One for each pod.
///      ┌──┴──┐       ┌──┴──┐
///   leaf 0 leaf 1 leaf 2 leaf 3        One for each row of nodes, or on rails for each row and NIC.
class NetworkWiring {
 public:
  NetworkWiring(const Topology& topology, const Placement& seats, WiringGraph& wiring, FaultLedger& faults);

  /// The leaf above a NIC.
  Junction leaf(int node, int rail);
  /// Joins a dragonfly's groups, once all are known.
  void finish();

  /// How many tiers above the leaves it takes to join the job.
  [[nodiscard]] int tiers_in_use() const { return pods_.size() > 1 ? 2 : leaves_.size() > 1 ? 1 : 0; }

 private:
  Junction pod(int index);
  int add_uplinks(int lower, const Junction& upper, const Cable& all, std::span<const double> shares, bool blocking);
  [[nodiscard]] int pod_count() const;
  [[nodiscard]] double nics_per_leaf() const;
  [[nodiscard]] double uplinks_per_pod() const;

  const Topology& topology_;
  const NetworkSpec& network_;
  WiringGraph& wiring_;
  FaultLedger& faults_;
  NodeSlots slots_;
  int leaves_per_row_ = 1;
  std::map<int, Junction> leaves_;
  std::map<int, Junction> pods_;
  Junction core_;
  int first_group_peer_ = absent;
};

}  // namespace tutti
