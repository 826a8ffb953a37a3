#include "algorithms/verifier.hpp"

#include <fmt/ranges.h>
#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "models/workload.hpp"

// Whether a wave may run depends only on its own FIFOs, and no other rank's progress can take that away. So every
// interleaving ends in the same state, and running one of them decides both the result and deadlock.
namespace tutti {
namespace {

constexpr std::size_t slots = std::min(fifo_slots(Protocol::ll), fifo_slots(Protocol::simple));

struct Fault {
  std::string message;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Fault{fmt::format(format, std::forward<Args>(args)...)};
}

/// One slice of one input block, reduced over a set of ranks.
struct Value {
  int block = 0;
  std::uint32_t slice = 0;
  boost::dynamic_bitset<> ranks;
};

class SymbolicRun {
 public:
  SymbolicRun(const Schedule& schedule, const std::vector<Unrolled>& programs, std::uint32_t slices, bool in_place)
      : schedule_(schedule),
        programs_(programs),
        slices_(slices),
        in_place_(in_place),
        outputs_(programs.size()),
        scratches_(programs.size()) {
    for (const Unrolled& program : programs)
      playheads_.emplace_back(program.waves.data(), program.waves.size(), slices);
  }

  void check() {
    for (bool progress = true; progress;) {
      progress = false;
      for (int rank = 0; rank < schedule_.parties(); ++rank) {
        for (; !playheads_[rank].done() && !blocker_of(rank); playheads_[rank].advance()) {
          run_wave(rank);
          progress = true;
        }
      }
    }
    for (int rank = 0; rank < schedule_.parties(); ++rank) {
      if (!playheads_[rank].done()) report_deadlock(rank);
    }
    for (const auto& [ends, fifo] : fifos_) {
      if (!fifo.empty()) fail("rank {} never takes a message from rank {}", ends.second, ends.first);
    }
    for (int rank = 0; rank < schedule_.ranks(); ++rank) check_output(rank);
  }

 private:
  using Cell = std::pair<int, std::uint32_t>;  // A block and a slice.

  std::optional<int> blocker_of(int rank) {
    const Wave& wave = playheads_[rank].wave();
    const auto ports = programs_[rank].ports_of(wave);
    for (const Port& port : ports) {
      const int peer = port.peer;
      if (port.is_local()) continue;
      if (port.is_source ? fifos_[{peer, rank}].empty() : fifos_[{rank, peer}].size() == slots) return peer;
    }
    return std::nullopt;
  }

  [[noreturn]] void report_deadlock(int rank) {
    std::vector<int> chain;
    for (; !playheads_[rank].done() && std::ranges::count(chain, rank) == 0; rank = *blocker_of(rank)) {
      chain.push_back(rank);
    }
    if (playheads_[rank].done()) fail("deadlock: rank {} waits for rank {}, which has finished", chain.back(), rank);
    chain.erase(chain.begin(), std::ranges::find(chain, rank));
    fail("deadlock: cyclic wait among ranks {} -> {}", fmt::join(chain, " -> "), rank);
  }

  void run_wave(int rank) {
    const Wave& wave = playheads_[rank].wave();
    const auto ports = programs_[rank].ports_of(wave);
    if (wave.sources == 0 || wave.sinks == 0) fail("rank {} has a step with no source or no sink", rank);
    check_lanes_are_independent(rank, wave, ports);
    for (std::uint32_t lane = 0; lane < wave.lanes; ++lane) {
      const auto lane_ports = ports.subspan(std::size_t{lane} * wave.lane_ports(), wave.lane_ports());
      Value value = take(rank, lane_ports.front());
      for (const Port& source : lane_ports.subspan(1, wave.sources - 1)) merge(rank, value, take(rank, source));
      if (wave.completes != (wave.sources > 1 && value.ranks.all())) {
        fail("rank {} reduces {} of {} contributions in a step that {} to complete them", rank, value.ranks.count(),
             value.ranks.size(), wave.completes ? "claims" : "does not claim");
      }
      for (const Port& sink : lane_ports.subspan(wave.sources)) give(rank, sink, value);
    }
  }

  void check_lanes_are_independent(int rank, const Wave& wave, std::span<const Port> ports) const {
    std::set<std::tuple<int, bool, int>> message_parts;
    std::map<std::pair<bool, int>, std::uint32_t> lane_of_block;
    for (std::uint32_t i = 0; i < ports.size(); ++i) {
      const Port& port = ports[i];
      if (!port.is_local() && !message_parts.emplace(int{port.peer}, port.is_source != 0, +port.part).second) {
        fail("rank {} uses its connection with rank {} twice in one step", rank, int{port.peer});
      }
      if (port.is_local() && (in_place_ || port.peer != Port::input)) {
        const std::uint32_t lane = i / wave.lane_ports();
        const int block = port.peer == Port::input ? output_block_under(rank, block_of(port)) : block_of(port);
        if (block >= 0 && lane_of_block.try_emplace({port.peer == Port::scratch, block}, lane).first->second != lane) {
          fail("rank {} touches block {} in two turns that run together", rank, block);
        }
      }
    }
  }

  static int block_of(const Port& port) { return static_cast<int>(port.block); }

  /// The output block that shares its memory with an input block when the call is in place, or -1.
  [[nodiscard]] int output_block_under(int rank, int input_block) const {
    if (input_is_per_rank(call_.collective) == output_is_per_rank(call_.collective)) return input_block;
    if (output_is_per_rank(call_.collective)) return rank;
    return input_block == rank ? 0 : -1;
  }

  /// A message is cut to the length of its port's block, and only the blocks of a cut buffer differ in length.
  void check_length(int rank, const Port& port, const Value& value) const {
    if (!has_block_per_rank(call_.collective) && block_of(port) != value.block) {
      fail("rank {} takes block {} for block {}", rank, value.block, block_of(port));
    }
  }

  Value take(int rank, const Port& port) {
    const std::uint32_t slice = playheads_[rank].slice();
    Value value = port.is_local() ? read(rank, port, slice) : receive(rank, port);
    if (value.slice != slice) fail("rank {} gets slice {} where it expects slice {}", rank, value.slice, slice);
    check_length(rank, port, value);
    return value;
  }

  Value receive(int rank, const Port& port) {
    auto& fifo = fifos_[{int{port.peer}, rank}];
    if (port.ends_message != (port.part + 1U == fifo.front().size())) {
      fail("ranks {} and {} disagree on the parts of a message", rank, int{port.peer});
    }
    Value value = std::move(fifo.front()[port.part]);
    if (port.ends_message) fifo.pop_front();
    return value;
  }

  Value read(int rank, const Port& port, std::uint32_t slice) {
    const int block = block_of(port);
    if (port.peer != Port::input) {
      const auto& cells = port.peer == Port::output ? outputs_[rank] : scratches_[rank];
      const auto found = cells.find({block, port.peer == Port::output ? slice : 0});
      if (found == cells.end()) fail("rank {} reads block {} before it has written it", rank, block);
      return found->second;
    }
    if (rank >= schedule_.ranks() || !call_.has_input(rank)) fail("rank {} reads an input that it does not have", rank);
    if (in_place_ && outputs_[rank].contains({output_block_under(rank, block), slice})) {
      fail("in place, rank {} overwrites input block {} while it is live", rank, block);
    }
    Value value{block, slice, boost::dynamic_bitset<>(schedule_.ranks())};
    value.ranks.set(rank);
    return value;
  }

  void merge(int rank, Value& into, const Value& other) const {
    if (!reduces(schedule_.collective())) fail("rank {} reduces in a collective that only moves data", rank);
    if (into.block != other.block) fail("rank {} reduces block {} with block {}", rank, into.block, other.block);
    if (const auto twice = into.ranks & other.ranks; twice.any()) {
      fail("rank {} counts the contribution of rank {} twice", rank, twice.find_first());
    }
    into.ranks |= other.ranks;
  }

  void give(int rank, const Port& port, const Value& value) {
    if (port.peer == Port::scratch) {
      scratches_[rank][{block_of(port), 0}] = value;
    } else if (port.is_local()) {
      if (!has_output(rank)) fail("rank {} writes an output that it does not have", rank);
      outputs_[rank][{block_of(port), value.slice}] = value;
    } else {
      auto& fifo = fifos_[{rank, int{port.peer}}];
      if (port.part == 0) fifo.emplace_back();
      fifo.back().push_back(value);
    }
  }

  [[nodiscard]] bool has_output(int rank) const { return rank < schedule_.ranks() && call_.has_output(rank); }

  [[nodiscard]] Value expected(int rank, int block) const {
    const Collective collective = call_.collective;
    Value value{input_is_per_rank(collective)    ? rank
                : has_block_per_rank(collective) ? 0
                                                 : block,
                0, boost::dynamic_bitset<>(schedule_.ranks())};
    if (reduces(collective)) {
      value.ranks.set();
    } else {
      value.ranks.set(call_.source_of(rank, block, schedule_.ranks()));
    }
    return value;
  }

  void check_output(int rank) const {
    for (int block = 0; has_output(rank) && block < schedule_.blocks_of(Port::output); ++block) {
      const Value wanted = expected(rank, block);
      for (std::uint32_t slice = 0; slice < slices_; ++slice) {
        const auto found = outputs_[rank].find({block, slice});
        if (found == outputs_[rank].end()) fail("rank {} never writes output block {}", rank, block);
        if (const auto lacking = wanted.ranks - found->second.ranks; lacking.any()) {
          fail("output block {} of rank {} lacks the contribution of rank {}", block, rank, lacking.find_first());
        }
        if (found->second.block != wanted.block) {
          fail("output block {} of rank {} holds input block {}", block, rank, found->second.block);
        }
      }
    }
  }

  const Schedule& schedule_;
  const std::vector<Unrolled>& programs_;
  Call call_{.collective = schedule_.collective(), .root = schedule_.root()};
  std::uint32_t slices_;
  bool in_place_;
  std::vector<Playhead> playheads_;
  std::vector<std::map<Cell, Value>> outputs_;
  std::vector<std::map<Cell, Value>> scratches_;
  std::map<std::pair<int, int>, std::deque<std::vector<Value>>> fifos_;  // By sender and receiver.
};

}  // namespace

std::optional<std::string> find_fault(const Schedule& schedule) {
  try {
    for (int channel = 0; channel < schedule.variants(); ++channel) {
      std::vector<Unrolled> programs;
      std::uint32_t longest_lag = 0;
      for (int rank = 0; rank < schedule.parties(); ++rank) {
        programs.push_back(schedule.unroll(rank, channel));
        for (const Wave& wave : programs.back().waves) longest_lag = std::max(longest_lag, wave.lag);
      }
      // One slice leaves the pipeline empty; the longer run fills it and every FIFO.
      SymbolicRun(schedule, programs, 1, false).check();
      SymbolicRun(schedule, programs, longest_lag + slots + 1, true).check();
    }
  } catch (const Fault& fault) {
    return fault.message;
  }
  return std::nullopt;
}

}  // namespace tutti
