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
  if (sinks.back().peer != Port::output) return false;
  if (sources.size() == 1) {
    return sinks.size() == 1 && !first.is_local() && shape.kind != kernels::Hop::reduces &&
           fill(shape.rows.at(first.peer).to, sinks.front());
  }

  const bool shares = sinks.size() > 1;
  if (std::ssize(sources) != ranks || (shares && std::ssize(sinks) != ranks)) return false;
  for (int other = 0; other < ranks; ++other) {
    const HopShape::Row& row = shape.rows.at(other);
    if (sources[other].peer != (other == rank ? Port::input : other) || row.to) return false;
    if (shares && other != rank && !row.from) return false;
  }
  shape.kind = shares ? kernels::Hop::reduces_and_shares : kernels::Hop::reduces;
  return fill(own.from, sources[rank]) && fill(own.to, sinks.back());
}

}  // namespace

std::optional<HopShape> HopShape::of(const Schedule& schedule, int rank) {
  const int ranks = schedule.ranks();
  if (ranks < 2 || ranks > static_cast<int>(kernels::max_hop_ranks) || schedule.variants() > 1) return std::nullopt;
  HopShape shape;
  const Unrolled program = schedule.unroll(rank, 0);
  for (const Wave& wave : program.waves_in_order()) {
    for (auto ports = program.ports_of(wave); !ports.empty(); ports = ports.subspan(wave.lane_ports())) {
      if (!add_lane(shape, rank, ranks, ports.first(wave.sources), ports.subspan(wave.sources, wave.sinks)))
        return std::nullopt;
    }
  }
  // A row has one length.
  const bool fits = shape.kind == kernels::Hop::reduces_and_shares
                        ? std::ranges::all_of(shape.rows, [](const Row& row) { return row.from == row.to; })
                        : schedule.blocks() == 1 || has_block_per_rank(schedule.collective());
  return fits ? std::optional(shape) : std::nullopt;
}

}  // namespace tutti
