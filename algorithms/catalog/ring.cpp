#include "algorithms/program.hpp"

// Every rank hears only from the one before it and sends only to the one after it.
//
//   0 ──► 1 ──► 2 ──► 3 ─┐
//   ▲────────────────────┘
//
// A block that starts just after its owner has met every rank when it gets home: that is reduce-scatter. Passing
// the owner's block once around is all-gather. Each link carries the least that any algorithm can, at the price of
// a step for each rank. With a root the ring is cut open into a chain, which slices keep busy along its length.
namespace tutti::catalog {
namespace {

using enum Buffer;

std::vector<Step> reduce_around(const Role& me) {
  return {
      {.block = me.behind(1), .read = input, .to = {me.next()}},
      {.turns = me.ranks - 2, .block = me.behind(2), .read = input, .from = {me.previous()}, .to = {me.next()}},
      {.block = me.self(), .read = input, .from = {me.previous()}, .completes = true, .write = output},
  };
}

/// Passes on what the last of `steps` produces, and collects everyone else's.
Program then_gather_around(const Role& me, std::vector<Step> steps) {
  steps.back().to = {me.next()};
  steps.push_back(
      {.turns = me.ranks - 2, .block = me.behind(1), .from = {me.previous()}, .write = output, .to = {me.next()}});
  steps.push_back({.block = me.ahead(1), .from = {me.previous()}, .write = output});
  return {me.ranks, std::move(steps)};
}

Program chain(const Role& me) {
  const bool reduces = me.collective == Collective::reduce;
  const int link = (me.position - me.root - (reduces ? 1 : 0) + me.ranks) % me.ranks;
  const bool first = link == 0;
  const bool last = link == me.ranks - 1;
  Step step{
      .read = reduces || first ? input : none, .completes = reduces && last, .write = !reduces || last ? output : none};
  if (!first) step.from = {me.previous()};
  if (!last) step.to = {me.next()};
  return {1, {step}};
}

Program program(const Role& me) {
  switch (me.collective) {
    case Collective::all_reduce:
      return then_gather_around(me, reduce_around(me));
    case Collective::all_gather:
      return then_gather_around(me, {{.block = me.self(), .read = input, .write = output}});
    case Collective::reduce_scatter:
      return {me.ranks, reduce_around(me)};
    default:
      return chain(me);
  }
}

}  // namespace

Algorithm ring() {
  using enum Collective;
  return {.name = "ring",
          .collectives = {all_reduce, all_gather, reduce_scatter, broadcast, reduce},
          .program = program,
          .gateways = Gateways::first_and_last};
}

}  // namespace tutti::catalog
