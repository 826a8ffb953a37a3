#include "algorithms/hop_shape.hpp"

#include <set>

namespace tutti {
namespace {

using kernels::HopShape;

/// Reads a program lane by lane. Each step returns false if what it is given does not fit.
class HopReader {
 public:
  HopReader(const Schedule& schedule, int rank) : schedule_(schedule), rank_(rank), ranks_(schedule.ranks()) {
    shape_.input_has_blocks = schedule.blocks_of(Port::input) > 1;
    shape_.output_has_blocks = schedule.blocks_of(Port::output) > 1;
  }

  bool add_lane(std::span<const Port> sources, std::span<const Port> sinks) {
    if (sources.size() > 1) return add_reduction(sources, sinks);
    const Port& source = sources.front();
    if (!source.is_local()) {
      return sinks.size() == 1 && is_block(sinks.front(), Port::output, source.peer) &&
             shape_.kind != HopShape::reduces && senders_.insert(source.peer).second;
    }
    return std::ranges::all_of(sinks, [&](const Port& sink) {
      if (!sink.is_local()) return is_block(source, Port::input, sink.peer) && receivers_.insert(sink.peer).second;
      shape_.keeps_own = true;
      return is_block(source, Port::input, rank_) && is_block(sink, Port::output, rank_);
    });
  }

  std::optional<HopShape> finish() {
    const bool reduces = shape_.kind != HopShape::copies;
    const bool has_equal_blocks = schedule_.blocks() == 1 || has_block_per_rank(schedule_.collective());
    if (!summarise(receivers_, shape_.sends_to) || !summarise(senders_, shape_.receives_from)) return std::nullopt;
    if (shape_.keeps_own && (reduces || (shape_.input_has_blocks && shape_.sends_to != HopShape::everyone)))
      return std::nullopt;
    const bool fits =
        shape_.kind == HopShape::reduces_and_shares
            ? shape_.receives_from == HopShape::everyone && shape_.input_has_blocks && shape_.output_has_blocks
            : has_equal_blocks;
    return fits ? std::optional(shape_) : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_block(const Port& port, std::int32_t buffer, int rank) const {
    return port.peer == buffer && static_cast<int>(port.block) == (schedule_.blocks_of(buffer) > 1 ? rank : 0);
  }

  bool add_reduction(std::span<const Port> sources, std::span<const Port> sinks) {
    const bool shares = sinks.size() > 1;
    if (shape_.kind != HopShape::copies || !senders_.empty() || std::ssize(sources) != ranks_) return false;
    if (shares && (std::ssize(sinks) != ranks_ || std::ssize(receivers_) != ranks_ - 1)) return false;
    for (int other = 0; other < ranks_; ++other) {
      if (other == rank_ ? !is_block(sources[other], Port::input, rank_) : sources[other].peer != other) return false;
    }
    shape_.kind = shares ? HopShape::reduces_and_shares : HopShape::reduces;
    return is_block(sinks.back(), Port::output, rank_);
  }

  bool summarise(const std::set<int>& peers, std::int8_t& summary) const {
    const bool all = std::ssize(peers) == ranks_ - 1;
    summary = static_cast<std::int8_t>(all ? HopShape::everyone : peers.empty() ? HopShape::nobody : *peers.begin());
    return all || peers.size() <= 1;
  }

  const Schedule& schedule_;
  int rank_;
  int ranks_;
  HopShape shape_;
  std::set<int> receivers_;
  std::set<int> senders_;  // Of blocks that it copies.
};

}  // namespace

std::optional<HopShape> hop_shape_of(const Schedule& schedule, int rank) {
  const int ranks = schedule.ranks();
  if (ranks < 2 || ranks > static_cast<int>(kernels::max_peers) || schedule.variants() > 1 ||
      schedule.parties() > ranks)
    return std::nullopt;
  HopReader reader(schedule, rank);
  const Unrolled program = schedule.unroll(rank, 0);
  for (const Wave& wave : program.waves_in_order()) {
    for (auto ports = program.ports_of(wave); !ports.empty(); ports = ports.subspan(wave.lane_ports())) {
      if (!reader.add_lane(ports.first(wave.sources), ports.subspan(wave.sources, wave.sinks))) return std::nullopt;
    }
  }
  return reader.finish();
}

}  // namespace tutti
