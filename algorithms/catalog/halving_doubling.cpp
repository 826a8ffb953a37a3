#include <bit>

#include "algorithms/program.hpp"

// Partners at distance 1, 2, 4... swap half of what they hold and reduce it, until each has one block complete.
// The same swaps in reverse gather the blocks. It moves as little as a ring, in 2 log(ranks) steps, and the large
// swaps are between neighbours.
//
//   0 ◄─► 1   2 ◄─► 3      half of the blocks
//   0 ◄───┼──► 2    │
//         1 ◄───────► 3    a quarter
//
// In an all-reduce, ranks beyond the largest power of two hand their data to a partner and get the result back.
namespace tutti::catalog {
namespace {

using enum Buffer;

int core_of(const Role& me) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(me.ranks)));
}

/// A step on the blocks that `position` holds once partners closer than `reach` have swapped.
Step on_share(const Role& me, int position, int reach) {
  return {.parts = core_of(me) / reach, .block = {.start = position % reach, .part_stride = reach}};
}

Step sending(Step step, Buffer source, int peer) {
  step.read = source;
  step.to = {{{peer}}};
  return step;
}

Step receiving(Step step, Buffer added, int peer, Buffer target) {
  step.read = added;
  step.from = {{{peer}}};
  step.write = target;
  return step;
}

void halve(const Role& me, Buffer held, std::vector<Step>& steps) {
  const Buffer store = me.collective == Collective::all_reduce ? output : scratch;
  for (int distance = 1; distance < core_of(me); distance *= 2, held = store) {
    const int partner = me.position ^ distance;
    const bool last = 2 * distance == core_of(me);
    steps.push_back(sending(on_share(me, partner, 2 * distance), held, partner));
    steps.push_back(receiving(on_share(me, me.position, 2 * distance), held, partner, last ? output : store));
    steps.back().completes = last;
  }
}

void double_up(const Role& me, std::vector<Step>& steps) {
  for (int distance = core_of(me) / 2; distance > 0; distance /= 2) {
    const int partner = me.position ^ distance;
    steps.push_back(sending(on_share(me, me.position, 2 * distance), output, partner));
    steps.push_back(receiving(on_share(me, partner, 2 * distance), none, partner, output));
  }
}

Program program(const Role& me) {
  const int core = core_of(me);
  const int twin = me.position ^ core;
  const Step whole = on_share(me, 0, 1);
  if (me.position >= core) return {core, {sending(whole, input, twin), receiving(whole, none, twin, output)}};

  std::vector<Step> steps;
  if (twin < me.ranks) steps.push_back(receiving(whole, input, twin, output));
  if (me.collective == Collective::all_gather) {
    steps.push_back({.block = me.self(), .read = input, .write = output});
  } else {
    halve(me, steps.empty() ? input : output, steps);
  }
  if (me.collective != Collective::reduce_scatter) double_up(me, steps);
  if (twin < me.ranks) steps.push_back(sending(whole, output, twin));
  return {core, steps};
}

/// A rank outside the core, its twin, or neither.
int kind_of(int position, int ranks) {
  const int core = core_of({.ranks = ranks, .domain_starts = {}});
  return position >= core ? 0 : position + core < ranks ? 1 : 2;
}

std::string_view objection(const Role& job) {
  return job.collective == Collective::all_reduce || core_of(job) == job.ranks ? "" : "needs a power of two of ranks";
}

}  // namespace

Algorithm halving_doubling() {
  using enum Collective;
  return {.name = "halving_doubling",
          .collectives = {all_reduce, all_gather, reduce_scatter},
          .program = program,
          .kind_of = kind_of,
          .objection = objection};
}

}  // namespace tutti::catalog
