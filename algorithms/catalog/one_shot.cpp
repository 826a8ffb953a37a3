#include "algorithms/catalog/direct_steps.hpp"

// Data goes straight to every rank that needs it, so a call takes one hop. For all-reduce that means every rank
// sends its whole buffer to every other, which pays only while messages are small.
//
//   0 ◄──► 1
//   ▲ ╲  ╱ ▲
//   ▼ ╱  ╲ ▼
//   3 ◄──► 2
namespace tutti::catalog {
namespace {

Program program(const Role& me) {
  const Peers root{{me.root}};
  switch (me.collective) {
    case Collective::all_reduce:
      return {false, {{.read = true, .to = {me.everyone()}}, reduce_all(me, 1)}};
    case Collective::all_gather:
      return {true, {share(me), gather(me)}};
    case Collective::reduce_scatter:
      return {true, {scatter(me), reduce_all(me, 1)}};
    case Collective::all_to_all:
      return {true, {scatter(me), {.block = me.self(), .read = true, .write = true}, gather(me)}};
    case Collective::broadcast:
      return {false, {me.is_root() ? share(me) : Step{.from = {root}, .write = true}}};
    default:
      return {false, {me.is_root() ? reduce_all(me, 0) : Step{.read = true, .to = {root}}}};
  }
}

}  // namespace

Algorithm one_shot() {
  using enum Collective;
  return {.name = "one_shot",
          .collectives = {all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, reduce},
          .program = program};
}

}  // namespace tutti::catalog
