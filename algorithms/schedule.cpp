#include "algorithms/schedule.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/names.hpp"

namespace tutti {
namespace {

int wrap(std::int64_t value, int period) {
  if (value >= 0 && value < period) return static_cast<int>(value);
  return static_cast<int>((value % period + period) % period);
}

bool peers_move(const Step& step) {
  const auto moves = [](const Peers& peers) { return peers.first.stride != 0; };
  return std::ranges::any_of(step.from, moves) || std::ranges::any_of(step.to, moves);
}

/// 0, 1, -1, 2, -2 and so on. The `size` shifts of this path through a mesh of even size use every link once each way.
int zigzag(int step) {
  return step % 2 == 0 ? -step / 2 : step / 2 + 1;
}

int step_of_zigzag(int offset, int size) {
  const int ahead = wrap(offset, size);
  return ahead != 0 && 2 * ahead <= size ? 2 * ahead - 1 : 2 * wrap(-ahead, size);
}

/// A cycle through a mesh: the last rank, then a zigzag through the others that starts at `variant`. The 2(size - 1)
/// variants, half of them reversed, use every link twice in each direction.
class MeshCycle {
 public:
  MeshCycle(int size, int variant)
      : others_(size - 1), start_(variant % others_), reversed_(variant / others_ % 2 != 0) {}

  [[nodiscard]] int rank_at(int place) const {
    const int step = (reversed_ ? wrap(-place, others_ + 1) : place) - 1;
    return step < 0 ? others_ : wrap(start_ + zigzag(step), others_);
  }

  [[nodiscard]] int place_of(int rank) const {
    if (rank == others_) return 0;
    const int place = 1 + step_of_zigzag(rank - start_, others_);
    return reversed_ ? others_ + 1 - place : place;
  }

 private:
  int others_;
  int start_;
  bool reversed_;
};

std::int32_t port_of(Buffer buffer) {
  return buffer == Buffer::input ? Port::input : buffer == Buffer::output ? Port::output : Port::scratch;
}

}  // namespace

std::vector<Wave> Unrolled::waves_in_order() const {
  std::vector<Wave> ordered = waves;
  std::ranges::stable_sort(ordered, {}, &Wave::lag);
  return ordered;
}

Layout Layout::of(const Fabric& fabric) {
  const Placement& seats = fabric.seats();
  Layout layout{{},
                fabric.keeps_to_rails(),
                fabric.nvlink_is_mesh(),
                fabric.can_reduce_in(Reducer::nvswitch),
                fabric.can_reduce_in(Reducer::network)};
  for (int rank = 0; rank < fabric.ranks(); ++rank) {
    if (rank == 0 || seats[rank].domain != seats[rank - 1].domain) layout.domain_starts.push_back(rank);
  }
  layout.domain_starts.push_back(fabric.ranks());
  return layout;
}

Layout Layout::of(const Fabric& fabric, const Call& call) {
  Layout layout = of(fabric);
  if (reduces(call.collective) && !switches_reduce(call.type, call.op)) {
    layout.nvswitch_reduces = layout.network_reduces = false;
  }
  return layout;
}

int Layout::smallest_domain() const {
  int smallest = ranks();
  for (int domain = 0; domain < domains(); ++domain) {
    smallest = std::min(smallest, domain_starts[domain + 1] - domain_starts[domain]);
  }
  return smallest;
}

std::string objection_to(const Algorithm& algorithm, Collective collective, const Layout& layout) {
  if (std::ranges::count(algorithm.collectives, collective) == 0) {
    return "does not apply to " + std::string(name_of(collective));
  }
  if (algorithm.needs == Needs::nvswitch && !layout.nvswitch_reduces)
    return "needs an NVSwitch that reduces this type with this operator";
  if (algorithm.needs == Needs::network && !layout.network_reduces)
    return "needs a network that reduces this type with this operator";
  if (algorithm.objection == nullptr) return "";
  return std::string(algorithm.objection({collective, layout.ranks(), 0, 0, 0, layout.domain_starts}));
}

Schedule::Schedule(const Algorithm& algorithm, Collective collective, Layout layout, int root)
    : algorithm_(&algorithm),
      collective_(collective),
      layout_(std::move(layout)),
      root_(root),
      smallest_domain_(layout_.smallest_domain()),
      cycles_through_mesh_(layout_.mesh && layout_.domains() == 1 && algorithm.gateways == Gateways::first_and_last) {
  const bool rotates = algorithm.gateways != Gateways::all && (layout_.mesh || layout_.domains() > 1);
  for (int domain = 0; rotates && domain < layout_.domains(); ++domain) {
    const int size = layout_.domain_starts[domain + 1] - layout_.domain_starts[domain];
    rotations_ = std::max(rotations_, cycles_through_mesh_ ? 2 * (size - 1) : std::min(size, layout_.most_gateways));
  }
  blocks_ = has_block_per_rank(collective) ? ranks() : program(0, 0).blocks;
}

int Schedule::parties() const {
  if (algorithm_->needs == Needs::nothing || ranks() == 1) return ranks();
  return ranks() + layout_.domains() + (algorithm_->needs == Needs::network ? layout_.domain_starts[1] : 0);
}

int Schedule::blocks_of(std::int32_t local_port) const {
  if (local_port == Port::scratch || !has_block_per_rank(collective_)) return blocks_;
  return (local_port == Port::input ? input_is_per_rank(collective_) : output_is_per_rank(collective_)) ? blocks_ : 1;
}

// Each channel starts a domain at another rank. To keep to rails, every second domain runs backwards, so that it
// starts on the rail where its neighbour ends.
int Schedule::reseat(int index, int channel, Mapping mapping) const {
  if (rotations_ == 1 || index >= ranks()) return index;
  const auto next_start = std::ranges::upper_bound(layout_.domain_starts, index);
  const int start = *(next_start - 1);
  const int size = *next_start - start;
  const int rotation = channel / algorithm_->shapes % rotations_;
  const int offset = index - start;
  const bool to_rank = mapping == Mapping::position_to_rank;
  if (cycles_through_mesh_) {
    const MeshCycle cycle(size, rotation);
    return to_rank ? cycle.rank_at(offset) : cycle.place_of(offset);
  }
  const int first = rotation * std::max(size, rotations_) / rotations_;
  const bool odd_domain = (next_start - layout_.domain_starts.begin()) % 2 == 0;
  const bool backwards = layout_.keep_to_rails && algorithm_->gateways == Gateways::first_and_last && odd_domain;
  const auto turned = [&](int step) { return backwards ? size - 1 - step : step; };
  if (to_rank) return start + wrap(first + (layout_.mesh ? zigzag(turned(offset)) : turned(offset)), size);
  return start + turned(layout_.mesh ? step_of_zigzag(offset - first, size) : wrap(offset - first, size));
}

Program Schedule::program(int rank, int channel) const {
  if (ranks() == 1) return {1, {{.read = Buffer::input, .write = Buffer::output}}};
  return algorithm_->program({.collective = collective_,
                              .ranks = ranks(),
                              .position = reseat(rank, channel, Mapping::rank_to_position),
                              .root = reseat(root_, channel, Mapping::rank_to_position),
                              .shape = channel % algorithm_->shapes,
                              .domain_starts = layout_.domain_starts,
                              .smallest_domain = smallest_domain_});
}

class Schedule::Unroller {
 public:
  Unroller(const Schedule& schedule, int rank, int channel, Loops loops)
      : schedule_(schedule), rank_(rank), channel_(channel), keeps_(loops == Loops::kept) {}

  Unrolled unroll() && {
    const std::vector<Step> steps = schedule_.program(rank_, channel_).steps;
    out_.waves.reserve(steps.size());
    out_.counts.reserve(steps.size());
    out_.ports.reserve(8 * steps.size());
    for (auto first = steps.begin(); first != steps.end();) {
      const auto end = std::find_if(first + 1, steps.end(), [](const Step& step) { return !step.same_loop; });
      append_loop({first, end});
      first = end;
    }
    return std::move(out_);
  }

 private:
  void append_loop(std::span<const Step> body) {
    const Step& first = body.front();
    const bool kept = keeps_ && body.size() == 1 && !first.together && !peers_move(first);
    for (int turn = 0; turn < (kept ? std::min(first.turns, 1) : first.turns); ++turn) {
      for (const Step& step : body) {
        if (turn == 0 || !step.together) {
          out_.waves.push_back({static_cast<std::uint32_t>(out_.ports.size()), 0, 0, 0,
                                static_cast<std::uint32_t>(step.lag), 0, step.read == Buffer::input, step.completes});
          out_.counts.push_back({kept ? step.turns : 1, keeps_ ? step.parts : 1, step.crew});
        }
        const int lanes = keeps_ ? 1 : step.parts;
        for (int part = 0; part < lanes; ++part) append_lane(step, turn, part, part + 1 == lanes);
        if (!step.to.empty()) out_.most_parts = std::max(out_.most_parts, step.parts);
        out_.uses_scratch = out_.uses_scratch || step.write == Buffer::scratch;
      }
    }
  }

  static int place_on(Circle circle, int whole, std::int64_t place) {
    return circle.origin + circle.pitch * wrap(place, circle.size == 0 ? whole : circle.size);
  }

  [[nodiscard]] int block_at(const Step& step, Walk walk, int turn, int part) const {
    const int blocks = schedule_.blocks_;
    if (blocks == 1) return 0;
    std::int64_t place = walk.start + std::int64_t{turn} * walk.stride;
    if (part > 0) place += std::int64_t{part / walk.run} * walk.part_stride + part % walk.run;
    const int block = place_on(step.blocks_on, blocks, place) + part * step.part_pitch;
    return blocks == schedule_.ranks() ? schedule_.reseat(block, channel_, Mapping::position_to_rank) : block;
  }

  void append_lane(const Step& step, int turn, int part, bool ends_message) {
    const auto append = [&](std::int32_t peer, int block, bool is_source) {
      if (peer < 0 && schedule_.blocks_of(peer) == 1) block = 0;
      out_.ports.push_back(
          {peer, is_source, ends_message, static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(part)});
    };
    const int block = block_at(step, step.block, turn, part);
    const auto append_peers = [&](const PeerList& runs, bool is_source) {
      for (const Peers& run : runs) {
        for (int offset = 0; offset < run.count; ++offset) {
          const std::int64_t place = run.first.start + std::int64_t{turn} * run.first.stride + offset;
          const int position =
              run.is_switch ? schedule_.ranks() + step.switch_index : place_on(step.peers_on, schedule_.ranks(), place);
          const int peer = schedule_.reseat(position, channel_, Mapping::position_to_rank);
          if (peer != rank_) append(peer, block, is_source);
        }
      }
    };

    const std::size_t first = out_.ports.size();
    if (step.read != Buffer::none) append(port_of(step.read), block, true);
    append_peers(step.from, true);
    const std::span operands = std::span(out_.ports).subspan(first);
    if (!step.together && !keeps_) {  // Where several ranks reduce the same data, one order gives them the same bits.
      std::ranges::sort(operands, {}, [&](const Port& port) { return port.is_local() ? rank_ : int{port.peer}; });
    }
    const auto sources = static_cast<std::uint32_t>(operands.size());
    const auto local_at = std::ranges::find_if(operands, &Port::is_local) - operands.begin();
    append_peers(step.to, false);
    if (step.write != Buffer::none) {
      append(port_of(step.write), step.write_block ? block_at(step, *step.write_block, turn, part) : block, false);
    }
    const auto sinks = static_cast<std::uint32_t>(out_.ports.size() - first) - sources;

    Wave& wave = out_.waves.back();
    if (wave.lanes++ > 0 && (wave.sources != sources || wave.sinks != sinks)) {
      throw std::logic_error("turns that run together must have equally many peers");
    }
    wave.sources = sources;
    wave.sinks = sinks;
    wave.local_at = static_cast<std::uint32_t>(local_at);
  }

  const Schedule& schedule_;
  int rank_;
  int channel_;
  bool keeps_;
  Unrolled out_;
};

Unrolled Schedule::unroll(int rank, int channel, Loops loops) const {
  return Unroller(*this, rank, channel, loops).unroll();
}

}  // namespace tutti
