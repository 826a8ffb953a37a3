// The suite of many small calls in one group.
#include <fmt/core.h>

#include <algorithm>

#include "models/error.hpp"
#include "models/names.hpp"
#include "validation/suites/duel.hpp"
#include "validation/suites/summary.hpp"

namespace tutti {
namespace {

constexpr int calls_in_group = 100;

/// The most on any of this process's ranks.
int kernels_in_group(const Team& team, const Contender& contender, Call call) {
  call.count *= calls_in_group;
  std::vector<int> kernels(team.ranks());
  team.run([&](int rank) {
    kernels[rank] = team.device(rank).count_kernels([&] { contender.call(rank, call, calls_in_group); });
  });
  return std::ranges::max(kernels);
}

}  // namespace

void run_group_suite(Session& session) {
  const std::vector<Collective> collectives = session.collectives({Collective::all_reduce});
  if (std::ranges::any_of(collectives, has_block_per_rank)) {
    throw InputError("the group suite takes all_reduce, broadcast, reduce and sendrecv");
  }
  const std::vector<Bytes> sizes = session.sizes({1 << 10, 8 << 10});
  const Bytes largest = std::max(std::ranges::max(sizes), size_of(DataType::f64)) * calls_in_group;
  std::vector<Cell> cells;
  std::vector<Figure> launches;
  for (const int ranks : session.rank_counts()) {
    const Duel duel(session, ranks, largest);
    for (Cell& cell : session.cells(ranks, collectives, session.types(false), sizes, session.modes(true))) {
      cell.variant = "group_of_100";
      cell = duel.measure(cell, 0, calls_in_group);
      session.report(cells.emplace_back(cell));
      if (!cell.graph || !cell.peer) continue;
      launches.push_back({fmt::format("kernels, {}, {} ranks, {}, {}", name_of(cell.call->collective), ranks,
                                      name_of(cell.call->type), format_size(cell.size)),
                          {{"tutti", kernels_in_group(duel.team(), duel.tutti(), *cell.call)},
                           {"peer", kernels_in_group(duel.team(), duel.peer(), *cell.call)}}});
    }
  }
  report_ratios(session, cells);
  for (const Figure& figure : launches) session.report(figure);
}

}  // namespace tutti
