#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "models/kinds.hpp"

// What an algorithm is written in. It sees positions, not ranks: each channel may seat the ranks in its own order.
namespace tutti {

/// A position that moves with a loop: start + turn * stride, around the circle of all positions.
struct Walk {
  int start = 0;
  int stride = 0;
};

/// `count` consecutive positions from `first`. A rank is never its own peer, so its own position is left out.
struct Peers {
  Walk first;
  int count = 1;
};

/// Takes a local block and/or what arrives from peers, reduces them, and writes the result to a local block and/or
/// sends it to peers. The reduction goes in the order of ranks, or as written in turns that run together.
struct Step {
  int turns = 1;          ///< How often the step repeats, which stays a number however many ranks there are.
  bool together = false;  ///< The turns are independent, and share one wait and one signal.
  int lag = 0;            ///< Works this many slices behind the steps with lag 0, which pipelines the program.
  Walk block = {};        ///< Named by the position that owns it. A buffer of one block ignores it.
  bool read = false;      ///< From the input buffer.
  std::vector<Peers> from = {};
  bool completes = false;  ///< This reduction is the first to hold every rank's contribution.
  bool write = false;      ///< To the output buffer.
  std::vector<Peers> to = {};
};

/// One channel of one rank. It runs once for each slice.
struct Program {
  bool cuts_buffer = false;  ///< A buffer that the collective sees as a whole is cut into a block for each rank.
  std::vector<Step> steps;
};

/// Whose program is wanted.
struct Role {
  Collective collective = Collective::all_reduce;
  int ranks = 2;  ///< At least 2.
  int position = 0;
  int root = 0;
  int shape = 0;
  std::span<const int> domain_starts;  ///< The first position of each NVLink domain, then `ranks`.

  [[nodiscard]] Walk self() const { return {position}; }
  /// Starts `distance` positions away, and moves one further with each turn.
  [[nodiscard]] Walk ahead(int distance) const { return {position + distance, 1}; }
  [[nodiscard]] Walk behind(int distance) const { return {position - distance, -1}; }
  [[nodiscard]] Peers next() const { return {{position + 1}}; }
  [[nodiscard]] Peers previous() const { return {{position - 1}}; }
  [[nodiscard]] Peers everyone() const { return {{position + 1}, ranks - 1}; }
  [[nodiscard]] bool is_root() const { return position == root; }
};

/// Which positions of an NVLink domain talk to other domains. Where only a few do, each channel rotates the
/// domain's ranks, to bring every NIC into use.
enum class Gateways : std::uint8_t { all, first, first_and_last };

struct Algorithm {
  std::string_view name;
  std::vector<Collective> collectives;
  Program (*program)(const Role&) = nullptr;
  int shapes = 1;  ///< Channels take turns among this many different programs.
  Gateways gateways = Gateways::all;
};

}  // namespace tutti
