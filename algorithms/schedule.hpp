#pragma once

#include <span>
#include <string>
#include <vector>

#include "algorithms/program.hpp"
#include "algorithms/wave.hpp"
#include "models/fabric.hpp"
#include "models/workload.hpp"

namespace tutti {

/// What algorithms know of a fabric.
struct Layout {
  std::vector<int> domain_starts;  ///< The first rank of each NVLink domain, then the number of ranks.
  bool keep_to_rails = false;      ///< Changing rails means a detour through the spine.
  bool mesh = false;               ///< Each two GPUs of a domain have a link of their own.
  bool nvswitch_reduces = false;
  bool network_reduces = false;
  int most_gateways = INT32_MAX;  ///< How many ranks of a domain take turns as the gateway.

  static Layout of(const Fabric& fabric);
  /// Without switches that cannot do the call's arithmetic.
  static Layout of(const Fabric& fabric, const Call& call);
  [[nodiscard]] int smallest_domain() const;
  [[nodiscard]] int ranks() const { return domain_starts.back(); }
  [[nodiscard]] int domains() const { return static_cast<int>(domain_starts.size()) - 1; }
};

/// A program with its loops written out and its positions turned into ranks.
struct Unrolled {
  std::vector<Wave> waves;
  std::vector<Port> ports;
  /// What each wave stands for. The numbers are 1 unless loops were kept.
  struct Count {
    int repeats = 1;
    int parts = 1;
    Crew crew = Crew::all;
  };
  std::vector<Count> counts;
  int most_parts = 1;
  bool uses_scratch = false;

  [[nodiscard]] std::span<const Port> ports_of(const Wave& wave) const {
    return std::span(ports).subspan(wave.first_port, wave.ports());
  }
  /// As a lone slice passes them.
  [[nodiscard]] std::vector<Wave> waves_in_order() const;
};

enum class Loops : std::uint8_t {
  written_out,
  kept  ///< A loop with the same peers in every turn stays one wave, and a message of many parts one lane.
};

/// A kept loop is timed for at least this many turns before the rest is extrapolated.
inline constexpr int shortest_loop = 32;

/// Why an algorithm cannot do a collective on a job, as the end of a sentence about it. Empty if it can.
std::string objection_to(const Algorithm& algorithm, Collective collective, const Layout& layout);

/// An algorithm applied to a job. It makes each rank's program on demand, and holds nothing for each rank.
class Schedule {
 public:
  Schedule(const Algorithm& algorithm, Collective collective, Layout layout, int root = 0);

  [[nodiscard]] const Algorithm& algorithm() const { return *algorithm_; }
  [[nodiscard]] Collective collective() const { return collective_; }
  [[nodiscard]] int ranks() const { return layout_.ranks(); }
  /// Ranks, and then the switches that have a program.
  [[nodiscard]] int parties() const;
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] int root() const { return root_; }
  /// Channel c runs the same programs as channel c % variants().
  [[nodiscard]] int variants() const { return algorithm_->shapes * rotations_; }
  /// How many blocks the larger buffer has.
  [[nodiscard]] int blocks() const { return blocks_; }
  /// How many blocks the buffer behind a local port has.
  [[nodiscard]] int blocks_of(std::int32_t local_port) const;

  [[nodiscard]] Program program(int rank, int channel) const;
  [[nodiscard]] Unrolled unroll(int rank, int channel, Loops loops = Loops::written_out) const;

 private:
  enum class Mapping : std::uint8_t { position_to_rank, rank_to_position };
  [[nodiscard]] int reseat(int index, int channel, Mapping mapping) const;
  class Unroller;

  const Algorithm* algorithm_;
  Collective collective_;
  Layout layout_;
  int root_;
  int smallest_domain_;
  bool cycles_through_mesh_;
  int rotations_ = 1;
  int blocks_ = 1;
};

}  // namespace tutti
