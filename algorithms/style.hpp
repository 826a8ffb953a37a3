#pragma once

#include <array>

#include "algorithms/program.hpp"
#include "algorithms/wave.hpp"
#include "models/library_costs.hpp"

namespace tutti {

/// How a library takes a step, apart from what that costs. The defaults are Tutti's.
struct Style {
  Frame frame{1, 1};
  int slots = 1;  ///< Whole messages in a FIFO.
  /// A message moves in this many pieces, and its receiver starts on the first. With Simple each has a fence of its
  /// own and crosses a NIC alone; with flags in the data, a NIC waits for all of them.
  int pieces = 1;
  std::array<double, 4> crew_shares = {1, 1, 1, 1};  ///< Of a thread block's warps, by Crew.
  bool lanes_apart = false;                          ///< Each lane of a wave has such a crew to itself.
  int sends = 0;                                     ///< The peers of a group of sends and receives.
  bool is_uneven_tree = false;                       ///< It gets only the library's `tree_efficiency` of its links.
  bool byte_type = false;
  /// The time is that of one call among many in a row, as nccl-tests measures it. A rank that is done starts on the
  /// next, so filling the pipeline costs nothing.
  bool calls_overlap = false;

  // Only in Tutti.
  Kernel kernel = Kernel::program;
  int phases = 1;        ///< Of the rings of LL and LL128. They do not overlap.
  int sharers = 1;       ///< The ranks on a GPU.
  double stored = 0;     ///< The share of stores among all loads and stores.
  double missed = 1;     ///< The share of them that go past the cache, to memory.
  int direct_steps = 0;  ///< A direct call is timed as one slice, which stands for this many.

  static Style of(Protocol protocol) { return {frame_of(protocol), static_cast<int>(fifo_slots(protocol))}; }
};

}  // namespace tutti
