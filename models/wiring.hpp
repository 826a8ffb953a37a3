#pragma once

#include <span>
#include <vector>

#include "models/graph.hpp"

namespace tutti {

inline constexpr int absent = -1;
inline constexpr int max_fabric_links = 4'000'000;

struct Cable {
  LinkKind kind = LinkKind::memory;
  Bandwidth capacity;  ///< Each way.
  Seconds latency{};
};

/// A device, with the ways on from it. Either may be absent.
struct Junction {
  int device = absent;
  int stem = absent;
  int peer = absent;
};

/// Devices and links, kept as trees so that a route takes a few steps and no search.
///
///           ○ ─ ─ ─ ─ ─ ○       The tops of trees may be the peers of a mesh.
///          ╱ ╲          │       A stem leads from a device to the one above it.
///         ○   ○         ○       A route climbs from both ends until they meet.
class WiringGraph {
 public:
  [[nodiscard]] const std::vector<Device>& devices() const { return devices_; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }

  int add_device(DeviceKind kind, int node, int index);
  LinkId add_memory(int gpu, Bandwidth capacity);
  /// Returns the link from `a` to `b`. The one after it is the way back.
  LinkId add_peer_cable(int a, int b, const Cable& cable);
  /// A stem of parallel cables, one for each share of the cable's capacity. Absent if all shares are 0.
  int add_stem(int lower, const Junction& upper, const Cable& cable, std::span<const double> shares);
  int add_stem(int lower, const Junction& upper, const Cable& cable, double share = 1);
  /// A stem too wide to limit any flow.
  int add_free_stem(int lower, const Junction& upper, Seconds latency);
  /// Returns the first of `size` consecutive peers, which `connect_peers` then joins.
  int add_mesh(int size, Seconds latency);
  void connect_peers(const Junction& a, const Junction& b, LinkKind kind, Bandwidth capacity);
  /// Tells the colouring that two devices belong together, though no cable shows it.
  void relate(int lower, int upper, std::uint64_t look);

  // Each extends `route`. Those that return false found no way, and leave it unfinished.
  /// `flow` picks among parallel cables.
  bool join(int up, int down, std::uint64_t flow, Route& route) const;
  bool cross(int from_peer, int to_peer, Route& route) const;
  void follow(int stem, bool descends, Route& route, std::uint64_t flow = 0) const;

  [[nodiscard]] const Junction& above(int stem) const { return stems_[stem].upper; }
  [[nodiscard]] Seconds latency_of(int stem) const { return stems_[stem].latency; }

  /// Refines `colours`, one for each device, until devices of one colour have neighbours of the same colours.
  /// Colours the links to match. It ends the building, and drops what only it needs.
  std::vector<std::uint64_t> refine(std::vector<std::uint64_t> colours);
  /// Gives each link a colour of its own, even among parallel ones.
  void tell_links_apart();

 private:
  struct Stem {
    Junction upper;
    LinkId first = absent;  // Each cable is two links, up and then down.
    int cables = 0;
    Seconds latency{};

    [[nodiscard]] LinkId pick(std::uint64_t flow) const {
      return cables == 1 ? first : first + 2 * static_cast<int>(flow % cables);
    }
  };
  struct Peer {
    int row = 0;  // Where its links start in `crossings_`.
    int column = 0;
    Seconds latency{};
  };
  struct Arc {
    int from = 0;
    int to = 0;
    std::uint64_t look = 0;
  };

  LinkId add_link(const Link& link, Seconds latency);

  std::vector<Device> devices_;
  std::vector<Link> links_;
  std::vector<Stem> stems_;
  std::vector<Peer> peers_;
  std::vector<LinkId> crossings_;
  std::vector<Arc> relations_;
};

}  // namespace tutti
