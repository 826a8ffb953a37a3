#include "runtime/hop_shape.hpp"

#include <utility>

namespace tutti {
namespace {

bool fill(std::optional<std::uint32_t>& place, const Port& port) {
  return !std::exchange(place, +port.block);
}

/// Returns false if the lane does not fit.
bool add_lane(HopShape& shape, int rank, int ranks, std::span<const Port> sources, std::span<const Port> sinks) {
  HopShape::Row& own = shape.rows.at(rank);
  const Port& first = sources.front();
  if (sources.size() == 1 && first.peer == Port::input) {
    return std::ranges::all_of(sinks, [&](const Port& sink) {
      if (!sink.is_local()) return fill(shape.rows.at(sink.peer).from, first);
      return sink.peer == Port::output && fill(own.from, first) && fill(own.to, sink);
    });
  }
  if (sinks.size() != 1 || sinks.front().peer != Port::output || shape.reduces) return false;
  if (sources.size() == 1) return !first.is_local() && fill(shape.rows.at(first.peer).to, sinks.front());

  for (int other = 0; other < ranks; ++other) {
    const int expected = other == rank ? Port::input : other;
    if (std::ssize(sources) != ranks || sources[other].peer != expected || shape.rows.at(other).to) return false;
  }
  shape.reduces = true;
  return fill(own.from, sources[rank]) && fill(own.to, sinks.front());
}

}  // namespace

std::optional<HopShape> HopShape::of(const Schedule& schedule, int rank) {
  const bool has_equal_blocks = schedule.blocks() == 1 || has_block_per_rank(schedule.collective());
  const int ranks = schedule.ranks();
  if (ranks < 2 || ranks > static_cast<int>(kernels::max_hop_ranks) || schedule.variants() > 1 || !has_equal_blocks) {
    return std::nullopt;
  }
  HopShape shape;
  const Unrolled program = schedule.unroll(rank, 0);
  for (const Wave& wave : program.waves) {
    for (auto ports = program.ports_of(wave); !ports.empty(); ports = ports.subspan(wave.lane_ports())) {
      if (!add_lane(shape, rank, ranks, ports.first(wave.sources), ports.subspan(wave.sources, wave.sinks)))
        return std::nullopt;
    }
  }
  return shape;
}

}  // namespace tutti
