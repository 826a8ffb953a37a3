#include "algorithms/catalog/direct_steps.hpp"

// The buffer is cut into a block for each rank. The first hop takes each block to its owner, and the second takes
// the owner's result to whoever needs it. That moves as little as a ring does, in two hops at any size.
//
//   0 ─┐          ┌─► 0
//   1 ─┼─► owner ─┼─► 1
//   2 ─┘          └─► 2
//
// The gather of the previous slice stands between the two hops, where it fills the wait for the first.
namespace tutti::catalog {
namespace {

using enum Buffer;

Program all_reduce(const Role& me) {
  Step own = reduce_all(me, 0);
  own.to = {me.everyone()};
  return {me.ranks, {scatter(me), gather(me), own}};
}

Program reduce(const Role& me) {
  Step own = reduce_all(me, 0);
  if (me.is_root()) return {me.ranks, {scatter(me), gather(me), own}};
  own.write = none;
  own.to = {{{me.root}}};
  return {me.ranks, {scatter(me), own}};
}

Program broadcast(const Role& me) {
  if (me.is_root()) {
    Step others = scatter(me);
    others.write = output;
    return {me.ranks, {others, share(me)}};
  }
  const Peers all_but_root{{me.root + 1}, me.ranks - 1};
  return {me.ranks, {gather(me), {.block = me.self(), .from = {{{me.root}}}, .write = output, .to = {all_but_root}}}};
}

Program program(const Role& me) {
  if (me.collective == Collective::all_reduce) return all_reduce(me);
  return me.collective == Collective::reduce ? reduce(me) : broadcast(me);
}

}  // namespace

Algorithm two_shot() {
  return {.name = "two_shot",
          .collectives = {Collective::all_reduce, Collective::broadcast, Collective::reduce},
          .program = program,
          .kind_of = all_alike};
}

}  // namespace tutti::catalog
