#include "algorithms/schedule.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/workload.hpp"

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

}  // namespace

Layout Layout::of(const Fabric& fabric) {
  const Placement& seats = fabric.seats();
  Layout layout;
  for (int rank = 0; rank < fabric.ranks(); ++rank) {
    if (rank == 0 || seats[rank].domain != seats[rank - 1].domain) layout.domain_starts.push_back(rank);
  }
  layout.domain_starts.push_back(fabric.ranks());
  layout.keep_to_rails = fabric.topology().network && fabric.topology().network->oversubscription > 1;
  return layout;
}

Schedule::Schedule(const Algorithm& algorithm, Collective collective, Layout layout, int root)
    : algorithm_(&algorithm), collective_(collective), layout_(std::move(layout)), root_(root) {
  if (algorithm.gateways != Gateways::all && layout_.domains() > 1) {
    for (int domain = 0; domain < layout_.domains(); ++domain) {
      rotations_ = std::max(rotations_, layout_.domain_starts[domain + 1] - layout_.domain_starts[domain]);
    }
  }
  if (input_is_per_rank(collective) || output_is_per_rank(collective) || program(0, 0).cuts_buffer) blocks_ = ranks();
}

int Schedule::blocks_of(std::int32_t local_port) const {
  if (local_port == Port::input && collective_ == Collective::all_gather) return 1;
  if (local_port == Port::output && collective_ == Collective::reduce_scatter) return 1;
  return blocks_;
}

// Each channel starts a domain at another rank. To keep to rails, every second domain runs backwards, so that it
// starts on the rail where its neighbour ends.
int Schedule::reseat(int index, int channel, Mapping mapping) const {
  if (rotations_ == 1) return index;
  const auto next_start = std::ranges::upper_bound(layout_.domain_starts, index);
  const int start = *(next_start - 1);
  const int size = *next_start - start;
  const int rotation = channel / algorithm_->shapes % rotations_;
  const int offset = index - start;
  const bool odd_domain = (next_start - layout_.domain_starts.begin()) % 2 == 0;
  if (layout_.keep_to_rails && algorithm_->gateways == Gateways::first_and_last && odd_domain)
    return start + wrap(rotation - 1 - offset, size);
  return start + wrap(mapping == Mapping::position_to_rank ? offset + rotation : offset - rotation, size);
}

Program Schedule::program(int rank, int channel) const {
  if (ranks() == 1) return {false, {{.read = true, .write = true}}};
  return algorithm_->program({.collective = collective_,
                              .ranks = ranks(),
                              .position = reseat(rank, channel, Mapping::rank_to_position),
                              .root = reseat(root_, channel, Mapping::rank_to_position),
                              .shape = channel % algorithm_->shapes,
                              .domain_starts = layout_.domain_starts});
}

void Schedule::append_lane(const Step& step, int turn, int rank, int channel, Unrolled& out) const {
  const auto rank_at = [&](Walk walk, int offset) {
    return reseat(wrap(walk.start + std::int64_t{turn} * walk.stride + offset, ranks()), channel,
                  Mapping::position_to_rank);
  };
  const int block = blocks_ == 1 ? 0 : rank_at(step.block, 0);
  const auto append_peers = [&](const std::vector<Peers>& runs) {
    for (const Peers& run : runs) {
      for (int offset = 0; offset < run.count; ++offset) {
        if (const int peer = rank_at(run.first, offset); peer != rank) out.ports.push_back({peer, block, 0});
      }
    }
  };
  const auto append_local = [&](std::int32_t port) {
    out.ports.push_back({port, blocks_of(port) == 1 ? 0 : block, 0});
  };

  const auto first = std::ssize(out.ports);
  if (step.read) append_local(Port::input);
  append_peers(step.from);
  const std::span operands = std::span(out.ports).subspan(first);
  if (!step.together) {  // Where several ranks reduce the same data, one order gives them all the same bits.
    std::ranges::sort(operands, {}, [&](const Port& port) { return port.is_local() ? rank : port.peer; });
  }
  for (Port& port : operands) port.is_source = 1;
  const auto sources = static_cast<std::uint32_t>(operands.size());
  const auto input_at = static_cast<std::uint32_t>(std::ranges::find_if(operands, &Port::is_local) - operands.begin());
  append_peers(step.to);
  if (step.write) append_local(Port::output);
  const auto sinks = static_cast<std::uint32_t>(std::ssize(out.ports) - first) - sources;

  Wave& wave = out.waves.back();
  if (wave.lanes++ > 0 && (wave.sources != sources || wave.sinks != sinks)) {
    throw std::logic_error("turns that run together must have equally many peers");
  }
  wave.sources = sources;
  wave.sinks = sinks;
  wave.input_at = input_at;
}

Unrolled Schedule::unroll(int rank, int channel, Loops loops) const {
  Unrolled out;
  for (const Step& step : program(rank, channel).steps) {
    const bool kept = loops == Loops::kept && !step.together && !peers_move(step);
    for (int turn = 0; turn < (kept ? std::min(step.turns, 1) : step.turns); ++turn) {
      if (turn == 0 || !step.together) {
        out.waves.push_back({static_cast<std::uint32_t>(out.ports.size()), 0, 0, 0,
                             static_cast<std::uint32_t>(step.lag), 0, step.completes});
        out.repeats.push_back(kept ? step.turns : 1);
      }
      append_lane(step, turn, rank, channel, out);
    }
  }
  return out;
}

}  // namespace tutti
