#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/kinds.hpp"

// What an algorithm is written in. It sees positions, not ranks: each channel may seat the ranks in its own order.
namespace tutti {

/// A place on a circle of positions or blocks, which moves with a step's turn and with the part of a message.
struct Walk {
  int start = 0;
  int stride = 0;
  int part_stride = 0;
  int run = 1;  ///< This many parts lie side by side before each `part_stride`.
};

/// `size` places, `pitch` apart. Size 0 stands for all of them.
struct Circle {
  int origin = 0;
  int pitch = 1;
  int size = 0;
};

/// `count` consecutive positions from `first`, leaving out the program's own. Or the step's switch.
struct Peers {
  Walk first = {};
  int count = 1;
  bool is_switch = false;
};
using PeerList = boost::container::small_vector<Peers, 3>;

/// Scratch holds one slice of each block, so it carries values only between steps of one lag.
enum class Buffer : std::uint8_t { none, input, output, scratch };

/// Which warps take a step, in a library that splits its thread blocks, as NCCL does. Crews run at once, so no
/// local buffer may carry data from one to another. Tutti's kernels take every step with all their warps.
enum class Crew : std::uint8_t { all, outbound, inbound, third };

/// Takes a local block and/or what arrives from peers, reduces them, and writes the result to a local block and/or
/// sends it to peers. The reduction goes in the order of ranks, or as written in turns that run together.
struct Step {
  int turns = 1;           ///< How often the step repeats, which stays a number however many ranks there are.
  bool together = false;   ///< The turns are independent, and share one wait and one signal.
  bool same_loop = false;  ///< Each turn follows the same turn of the step before.
  int parts = 1;           ///< How many blocks one message carries.
  int lag = 0;             ///< Works this many slices behind the steps with lag 0, which pipelines the program.
  Walk block = {};         ///< Named by the position that owns it. A buffer of one block ignores it.
  Buffer read = Buffer::none;
  PeerList from = {};
  bool completes = false;  ///< This reduction is the first to hold every rank's contribution.
  Buffer write = Buffer::none;
  std::optional<Walk> write_block = {};  ///< Where it is not `block`.
  PeerList to = {};
  Crew crew = Crew::all;

  // These place a flat algorithm inside a hierarchy.
  Circle peers_on = {};
  Circle blocks_on = {};
  int part_pitch = 0;  ///< Added to the block for each part, outside the circle.
  int switch_index = 0;
};

/// One channel of one rank or switch. It runs once for each slice.
struct Program {
  int blocks = 1;  ///< Into how many to cut a buffer that the collective sees as a whole.
  std::vector<Step> steps;
};

/// Whose program is wanted.
struct Role {
  Collective collective = Collective::all_reduce;
  int ranks = 2;     ///< At least 2.
  int position = 0;  ///< Switches follow the ranks: one for each NVLink domain, then one for each rail.
  int root = 0;
  int shape = 0;
  std::span<const int> domain_starts;  ///< The first position of each NVLink domain, then `ranks`.
  int smallest_domain = 1;

  [[nodiscard]] Walk self() const { return {position}; }
  /// Starts `distance` positions away, and moves one further with each turn.
  [[nodiscard]] Walk ahead(int distance) const { return {position + distance, 1}; }
  [[nodiscard]] Walk behind(int distance) const { return {position - distance, -1}; }
  [[nodiscard]] Peers next() const { return {{position + 1}}; }
  [[nodiscard]] Peers previous() const { return {{position - 1}}; }
  [[nodiscard]] Peers everyone() const { return {{position + 1}, is_switch() ? ranks : ranks - 1}; }
  [[nodiscard]] bool is_root() const { return position == root; }
  [[nodiscard]] bool is_switch() const { return position >= ranks; }
  [[nodiscard]] int domains() const { return static_cast<int>(domain_starts.size()) - 1; }
  [[nodiscard]] int domain_of(int place) const {
    return static_cast<int>(std::ranges::upper_bound(domain_starts, place) - domain_starts.begin()) - 1;
  }
};

/// Which positions of an NVLink domain talk to other domains. Where only a few do, each channel rotates the
/// domain's ranks, to bring every NIC into use.
enum class Gateways : std::uint8_t { all, first, first_and_last };

/// Where an algorithm needs a switch that can reduce.
enum class Needs : std::uint8_t { nothing, nvswitch, network };

inline int all_alike(int /*position*/, int /*ranks*/) {
  return 0;
}

struct Algorithm {
  std::string_view name;
  std::vector<Collective> collectives;
  Program (*program)(const Role&) = nullptr;
  int shapes = 1;  ///< Channels take turns among this many different programs.
  Gateways gateways = Gateways::all;
  /// Without a root, ranks of one kind with the same place in the fabric fare alike, which lets a large job be timed
  /// from samples. Null where that is not so, as in a tree.
  int (*kind_of)(int position, int ranks) = nullptr;
  Needs needs = Needs::nothing;
  /// Why it cannot run on this job, or nothing.
  std::string_view (*objection)(const Role&) = nullptr;
};

}  // namespace tutti
