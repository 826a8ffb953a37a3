// The suites that sweep every collective, number of ranks and size: grid, staged and windows.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/names.hpp"
#include "validation/suites/duel.hpp"
#include "validation/suites/summary.hpp"

namespace tutti {
namespace {

constexpr Bytes largest_small_call = 64 << 10;
constexpr Bytes smallest_beyond_caches = 64 << 20;

/// Every input read once, and every output written once.
double least_traffic(const Call& call, int ranks) {
  Bytes bytes = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    if (call.has_input(rank)) bytes += call.input_bytes(ranks);
    if (call.has_output(rank)) bytes += call.output_bytes(ranks);
  }
  return static_cast<double>(bytes);
}

/// Read plus written, with all ranks copying at once.
Bandwidth copy_bandwidth(const Duel& duel, Bytes size) {
  const Team& team = duel.team();
  BenchBuffers& buffers = duel.tutti().buffers();
  const Call call = Call{Collective::sendrecv}.at_size(size, team.ranks());
  buffers.load({call});
  const Seconds time = time_per_call(team, {}, {[&](int rank) {
                                       const BenchBuffers::Pair memory = buffers.of(rank);
                                       team.device(rank).copy(memory.output, memory.input, call.count_bytes());
                                     }});
  return {least_traffic(call, team.ranks()) / time.count()};
}

void report_memory_limit(const Session& session, std::span<const Cell> cells, Bytes size,
                         const std::map<int, Bandwidth>& copies) {
  std::map<std::pair<Collective, int>, const Cell*> slowest;
  for (const Cell& cell : cells) {
    if (cell.size != size || !copies.contains(cell.ranks)) continue;
    const Cell*& known = slowest[{cell.call->collective, cell.ranks}];
    if (known == nullptr || cell.tutti.time > known->tutti.time) known = &cell;
  }
  for (const auto& [key, cell] : slowest) {
    const Bandwidth reached{least_traffic(*cell->call, cell->ranks) / cell->tutti.time.count()};
    const Bandwidth copy = copies.at(cell->ranks);
    session.report(Figure{fmt::format("memory, {}, {} ranks, {}", name_of(key.first), key.second, format_size(size)),
                          {{"tutti_GBps", reached.gigabytes_per_second()},
                           {"copy_GBps", copy.gigabytes_per_second()},
                           {"share", reached.bytes_per_second / copy.bytes_per_second}}});
  }
}

void sweep_grid(Session& session, bool usually_bf16_too, DuelRules rules) {
  const auto sizes = session.sizes(size_sweep(smallest_suite_size, largest_suite_size, suite_size_factor));
  const Bytes largest = std::ranges::max(sizes);
  std::vector<Cell> cells;
  std::map<int, Bandwidth> copies;
  for (const int ranks : session.rank_counts()) {
    const Duel duel(session, ranks, largest, rules);
    for (const Cell& cell :
         session.cells(ranks, session.collectives(), session.types(usually_bf16_too), sizes, session.modes(true))) {
      session.report(cells.emplace_back(duel.measure(cell)));
    }
    if (largest >= smallest_beyond_caches) copies[ranks] = copy_bandwidth(duel, largest);
  }

  report_ratios(session, cells);
  for (const int ranks : session.rank_counts()) {
    report_means(session, fmt::format("ratio, all_reduce up to {}, {} ranks", format_size(largest_small_call), ranks),
                 cells, [&](const Cell& cell) {
                   const bool small =
                       cell.call->collective == Collective::all_reduce && cell.size <= largest_small_call;
                   return small && cell.ranks == ranks ? cell.ratio() : std::nullopt;
                 });
  }
  report_memory_limit(session, cells, largest, copies);
}

}  // namespace

void run_grid_suite(Session& session) {
  sweep_grid(session, true, {});
}

void run_staged_suite(Session& session) {
  sweep_grid(session, false, {});
}

void run_windows_suite(Session& session) {
  sweep_grid(session, false, {.windows = true});
}

}  // namespace tutti
