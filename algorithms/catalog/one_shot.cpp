#include "algorithms/catalog/direct_steps.hpp"
#include "algorithms/catalog/flat.hpp"

// Data goes straight to every rank that needs it, so a call takes one hop. For all-reduce that means every rank
// sends its whole buffer to every other, which pays only while messages are small.
//
//   0 ◄──► 1
//   ▲ ╲  ╱ ▲
//   ▼ ╱  ╲ ▼
//   3 ◄──► 2
namespace tutti::catalog {
namespace {

using enum Buffer;

Program program(const Role& me) {
  const Peers root{{me.root}};
  const Step keep_own{.block = me.self(), .read = input, .write = output};
  switch (me.collective) {
    case Collective::all_reduce:
      return {1, {{.read = input, .to = {me.everyone()}}, reduce_all(me, 1)}};
    case Collective::all_gather:
      return {me.ranks, {share(me), gather(me)}};
    case Collective::reduce_scatter:
      return {me.ranks, {scatter(me), reduce_all(me, 1)}};
    case Collective::all_to_all:
      return {me.ranks, {scatter(me), keep_own, gather(me)}};
    case Collective::broadcast:
      return {1, {me.is_root() ? share(me) : Step{.from = {root}, .write = output}}};
    case Collective::gather:
      if (me.is_root()) return {me.ranks, {keep_own, gather(me)}};
      return {me.ranks, {{.block = me.self(), .read = input, .to = {root}}}};
    case Collective::scatter:
      if (me.is_root()) return {me.ranks, {scatter(me), keep_own}};
      return {me.ranks, {{.block = me.self(), .from = {root}, .write = output}}};
    case Collective::sendrecv:
      return {1, {{.read = input, .to = {me.next()}}, {.lag = 1, .from = {me.previous()}, .write = output}}};
    default:
      return {1, {me.is_root() ? reduce_all(me, 0) : Step{.read = input, .to = {root}}}};
  }
}

}  // namespace

Algorithm one_shot() {
  using enum Collective;
  return {.name = "one_shot",
          .collectives = {all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, reduce, Collective::gather,
                          Collective::scatter, sendrecv},
          .program = program,
          .kind_of = all_alike};
}

// NCCL and RCCL make these collectives from sends and receives, each of which has warps of its own.
Algorithm p2p() {
  using enum Collective;
  return {.name = "p2p",
          .collectives = {all_to_all, Collective::gather, Collective::scatter, sendrecv},
          .program =
              [](const Role& me) {
                Program direct = program(me);
                for (Step& step : direct.steps) {
                  step.crew = !step.to.empty() ? Crew::outbound : step.from.empty() ? Crew::third : Crew::inbound;
                }
                return direct;
              },
          .kind_of = all_alike};
}

}  // namespace tutti::catalog
