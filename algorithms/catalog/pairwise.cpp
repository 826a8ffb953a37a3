#include "algorithms/program.hpp"

// Each rank swaps blocks with the two ranks at one distance, then with those at the next. No rank ever hears from
// more than two at once, which spares a network that suffers from many-to-one bursts.
//
//   turn 0:  p-1 ◄─► p ◄─► p+1      turn 1:  p-2 ◄─► p ◄─► p+2
namespace tutti::catalog {
namespace {

using enum Buffer;

constexpr int most_ranks = 2048;

Program program(const Role& me) {
  const auto send = [](Walk peer, int turns, bool same_loop) {
    return Step{.turns = turns, .same_loop = same_loop, .block = peer, .read = input, .to = {{peer}}};
  };
  const auto keep = [](Walk peer, int turns) {
    return Step{.turns = turns, .same_loop = true, .block = peer, .from = {{peer}}, .write = output};
  };
  const int pairs = (me.ranks - 1) / 2;
  const int opposites = 1 - me.ranks % 2;
  return {me.ranks,
          {{.block = me.self(), .read = input, .write = output},
           send(me.ahead(1), pairs, false),
           send(me.behind(1), pairs, true),
           keep(me.behind(1), pairs),
           keep(me.ahead(1), pairs),
           send(me.ahead(pairs + 1), opposites, false),
           keep(me.ahead(pairs + 1), opposites)}};
}

}  // namespace

Algorithm pairwise() {
  return {.name = "pairwise",
          .collectives = {Collective::all_to_all},
          .program = program,
          .objection = [](const Role& job) -> std::string_view {
            return job.ranks > most_ranks ? "is limited to 2048 ranks" : "";
          }};
}

}  // namespace tutti::catalog
