#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "models/graph.hpp"
#include "models/listed_links.hpp"
#include "models/node_wiring.hpp"
#include "models/placement.hpp"
#include "models/topology.hpp"

namespace tutti {

/// A switch that can reduce what passes through it: NVLS or SHARP.
enum class Reducer : std::uint8_t { nvswitch, network };

/// The part of a cluster that a job occupies, with a route between every two ranks.
class Fabric {
 public:
  /// Throws InputError if some GPU cannot be reached, or a fault names nothing in the job.
  Fabric(Topology topology, Placement seats);

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Placement& seats() const { return seats_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(seats_.size()); }
  [[nodiscard]] const std::vector<Device>& devices() const { return wiring_.devices(); }
  [[nodiscard]] const std::vector<Link>& links() const { return wiring_.links(); }
  [[nodiscard]] LinkId memory_of(int rank) const { return job_.ranks[rank].memory; }
  /// Takes constant time, and allocates nothing.
  [[nodiscard]] Route route(int from, int to) const;

  [[nodiscard]] std::string name_of_device(int device) const;
  /// As in "node 3 nic 1 -> leaf 1".
  [[nodiscard]] std::string name_of_link(LinkId link) const;

  /// Ranks of one colour see the same fabric. Where ECMP or listed links pick among paths, no two do.
  [[nodiscard]] std::uint64_t symmetry_of(int rank) const { return symmetries_[rank]; }

  /// Whether the switches can, and every rank reaches them.
  [[nodiscard]] bool can_reduce_in(Reducer reducer) const;
  /// To the rank's NVSwitch, or to the switch that joins its rail. Switches aggregate, so only one rank's route
  /// crosses each uplink, but all have the latency of the whole climb. Throws InputError if the rank has no such way.
  [[nodiscard]] Route route_to(Reducer reducer, int rank) const { return reducer_route(reducer, rank, false); }
  [[nodiscard]] Route route_from(Reducer reducer, int rank) const { return reducer_route(reducer, rank, true); }

  [[nodiscard]] bool nvlink_is_mesh() const { return job_.ranks.front().mesh_peer != absent; }
  /// Whether changing rails means a detour through the spine.
  [[nodiscard]] bool keeps_to_rails() const;

  /// How late the rank enters a call.
  [[nodiscard]] Seconds start_delay(int rank) const { return pace_of(rank).delay; }
  /// The rate of its thread blocks, where 1 is normal.
  [[nodiscard]] double speed(int rank) const { return pace_of(rank).speed; }

 private:
  struct Pace {
    double speed = 1;
    Seconds delay{};
  };

  [[nodiscard]] Pace pace_of(int rank) const;
  bool find_route(int from, int to, Route& route) const;
  bool find_nvlink_route(const Attachment& from, const Attachment& to, Route& route) const;
  void pass_pcie(const Attachment& gpu, bool descends, Route& route) const;
  [[nodiscard]] Route reducer_route(Reducer reducer, int rank, bool descends) const;
  void climb_network(int rank, bool descends, Route& route) const;
  [[nodiscard]] bool reaches_whole_network(int rank) const;
  void colour();
  void expect_connected() const;

  Topology topology_;
  Placement seats_;
  WiringGraph wiring_;
  WiredJob job_;
  ListedLinks listed_;
  std::map<int, Pace> stragglers_;
  std::vector<std::uint64_t> symmetries_;
  bool reduces_in_nvswitch_ = true;
  bool reduces_in_network_ = true;
};

}  // namespace tutti
