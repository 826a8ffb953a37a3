#include <bit>

#include "algorithms/catalog/flat.hpp"

// Parallel aggregated trees. Each block travels down a binomial tree of its own, and all the trees are one tree
// shifted, so the blocks that cross one distance together make one message. That takes log(ranks) steps for any
// number of ranks, and the farthest hop carries a single block. Reduce-scatter climbs the same trees.
//
//   0 ───────────────► 4          1 block
//   0 ──────► 2        4 ──► 6    2 blocks
//   0 ─► 1    2 ─► 3   ...        4 blocks
namespace tutti::catalog {
namespace {

using enum Buffer;

int farthest(const Role& me) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(me.ranks - 1)));
}

/// A step on the blocks whose trees have an edge of this length at `position`.
Step on_edges(const Role& me, int position, int distance) {
  return {.parts = (me.ranks - distance - 1) / (2 * distance) + 1,
          .block = {.start = position, .part_stride = -2 * distance}};
}

void reduce_up(const Role& me, std::vector<Step>& steps) {
  const Buffer store = me.collective == Collective::all_reduce ? output : scratch;
  // With an odd number of ranks, one block has no first hop to bring it into the store.
  if (me.ranks % 2 != 0) steps.push_back({.block = me.ahead(1), .read = input, .write = store});
  for (int distance = 1; distance <= farthest(me); distance *= 2) {
    Step send = on_edges(me, me.position - distance, distance);
    Step add = on_edges(me, me.position, distance);
    send.read = add.read = distance == 1 ? input : store;
    send.to = {{me.behind(distance)}};
    add.from = {{me.ahead(distance)}};
    add.completes = distance == farthest(me);
    add.write = add.completes ? output : store;
    steps.insert(steps.end(), {send, add});
  }
}

void gather_down(const Role& me, std::vector<Step>& steps) {
  for (int distance = farthest(me); distance > 0; distance /= 2) {
    Step send = on_edges(me, me.position, distance);
    Step keep = on_edges(me, me.position - distance, distance);
    send.read = keep.write = output;
    send.to = {{me.ahead(distance)}};
    keep.from = {{me.behind(distance)}};
    steps.insert(steps.end(), {send, keep});
  }
}

Program program(const Role& me) {
  std::vector<Step> steps;
  steps.reserve(4 * std::bit_width(static_cast<unsigned>(me.ranks)) + 1);
  if (me.collective == Collective::all_gather) {
    steps.push_back({.block = me.self(), .read = input, .write = output});
  } else {
    reduce_up(me, steps);
  }
  if (me.collective != Collective::reduce_scatter) gather_down(me, steps);
  return {me.ranks, std::move(steps)};
}

}  // namespace

Algorithm pat() {
  using enum Collective;
  return {
      .name = "pat", .collectives = {all_reduce, all_gather, reduce_scatter}, .program = program, .kind_of = all_alike};
}

}  // namespace tutti::catalog
