#include "algorithms/direct.hpp"

#include <deque>
#include <map>
#include <tuple>

namespace tutti {
namespace {

struct Lane {
  std::vector<Port> sources;
  std::vector<Port> sinks;
  bool completes;

  [[nodiscard]] bool lends() const { return sources.size() == 1 && sources.front().peer == Port::input; }
  [[nodiscard]] bool keeps_a_copy() const { return sinks.size() == 2 && sinks.back().peer == Port::output; }
  [[nodiscard]] bool lands() const {
    return sources.size() == 1 && !sources.front().is_local() && sinks.size() == 1 &&
           sinks.front().peer == Port::output;
  }
};
using Lanes = std::vector<Lane>;

/// In the order of their messages. Nothing where one works on what another has written.
std::optional<Lanes> lanes_of(const Unrolled& program) {
  Lanes lanes;
  for (const Wave& wave : program.waves_in_order()) {
    for (auto ports = program.ports_of(wave); !ports.empty(); ports = ports.subspan(wave.lane_ports())) {
      const auto sinks = ports.begin() + wave.sources;
      lanes.push_back({{ports.begin(), sinks}, {sinks, sinks + wave.sinks}, wave.completes});
    }
  }
  const bool rereads = std::ranges::any_of(program.ports, [](const Port& port) {
    return port.peer == Port::scratch || (port.peer == Port::output && port.is_source);
  });
  return rereads ? std::nullopt : std::optional(std::move(lanes));
}

/// Returns false if a message needs its FIFO.
bool bypass_fifos(std::vector<Lanes>& ranks) {
  struct End {
    Lane* lane;
    Port* port;
  };
  std::map<std::pair<int, int>, std::deque<End>> sent;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    for (Lane& lane : ranks[rank]) {
      for (Port& sink : lane.sinks) {
        if (!sink.is_local()) sent[{rank, int{sink.peer}}].push_back({&lane, &sink});
      }
    }
  }
  constexpr std::int32_t dropped = Port::scratch;
  // A block's owner loads it, and makes the sender's own copy too, so that a broadcast's root has less to do.
  std::vector<std::tuple<Lane*, Lane*, int>> loans;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    for (Lane& lane : ranks[rank]) {
      for (Port& source : lane.sources) {
        if (source.is_local()) continue;
        std::deque<End>& fifo = sent.at({int{source.peer}, rank});
        const End sender = fifo.front();
        fifo.pop_front();
        const bool borrows = sender.lane->lends() && lane.sources.size() == 1 && sender.lane->keeps_a_copy();
        if (lane.lands() && !(borrows && static_cast<int>(source.block) == rank)) {
          sender.port->block = lane.sinks.front().block;
          lane.sinks.front().peer = dropped;
        } else if (sender.lane->lends()) {
          source.block = sender.lane->sources.front().block;
          sender.port->peer = dropped;
          if (borrows) loans.emplace_back(&lane, sender.lane, int{source.peer});
        } else {
          return false;
        }
      }
    }
  }
  for (const auto& [borrower, lender, rank] : loans) {
    Port& copy = lender->sinks.back();
    borrower->sinks.push_back(copy);
    borrower->sinks.back().peer = rank;
    copy.peer = dropped;
  }
  for (Lanes& lanes : ranks) {
    for (Lane& lane : lanes) std::erase_if(lane.sinks, [](const Port& sink) { return sink.peer == dropped; });
    std::erase_if(lanes, [](const Lane& lane) { return lane.sinks.empty(); });
  }
  return true;
}

/// In place, no lane may change what another reads.
bool works_in_place(const Schedule& schedule, const std::vector<Lanes>& ranks) {
  using Spot = std::pair<int, int>;
  const auto spot_of = [&](const Port& port, int rank) {
    const int owner = port.is_local() ? rank : port.peer;
    const bool has_one_block = schedule.blocks_of(port.is_source ? Port::input : Port::output) < schedule.blocks();
    return Spot(owner, has_one_block ? owner : static_cast<int>(port.block));
  };
  std::map<Spot, const Lane*> writers;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    for (const Lane& lane : ranks[rank]) {
      for (const Port& sink : lane.sinks) {
        const bool keeps = lane.sources.size() == 1 && spot_of(lane.sources.front(), rank) == spot_of(sink, rank);
        if (!keeps) writers[spot_of(sink, rank)] = &lane;
      }
    }
  }
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    for (const Lane& lane : ranks[rank]) {
      for (const Port& source : lane.sources) {
        const auto writer = writers.find(spot_of(source, rank));
        if (writer != writers.end() && writer->second != &lane) return false;
      }
    }
  }
  return true;
}

Unrolled program_of(const Lanes& lanes, std::uint32_t widest_wave) {
  Unrolled program;
  for (const Lane& lane : lanes) {
    const Wave alone{static_cast<std::uint32_t>(program.ports.size()),
                     1,
                     static_cast<std::uint32_t>(lane.sources.size()),
                     static_cast<std::uint32_t>(lane.sinks.size()),
                     0,
                     Wave::everywhere,
                     true,
                     lane.completes};
    Wave* last = program.waves.empty() ? nullptr : &program.waves.back();
    if (last != nullptr && last->sources == alone.sources && last->sinks == alone.sinks &&
        last->completes == alone.completes && last->ports() + alone.ports() <= widest_wave) {
      ++last->lanes;
    } else {
      program.waves.push_back(alone);
      program.counts.emplace_back();
    }
    program.ports.insert(program.ports.end(), lane.sources.begin(), lane.sources.end());
    program.ports.insert(program.ports.end(), lane.sinks.begin(), lane.sinks.end());
  }
  return program;
}

}  // namespace

std::optional<DirectForm> direct_form(const Schedule& schedule, std::uint32_t widest_wave) {
  if (schedule.variants() > 1 || schedule.parties() > schedule.ranks()) return std::nullopt;
  std::vector<Lanes> ranks;
  for (int other = 0; other < schedule.ranks(); ++other) {
    std::optional<Lanes> lanes = lanes_of(schedule.unroll(other, 0));
    if (!lanes) return std::nullopt;
    ranks.push_back(std::move(*lanes));
  }
  if (!bypass_fifos(ranks)) return std::nullopt;

  DirectForm form{{}, works_in_place(schedule, ranks)};
  for (const Lanes& lanes : ranks) form.programs.push_back(program_of(lanes, widest_wave));
  return form;
}

}  // namespace tutti
