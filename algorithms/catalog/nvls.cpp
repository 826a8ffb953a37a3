#include "algorithms/catalog/flat.hpp"

// The NVSwitch reduces every rank's buffer and hands each block to its owner. The owner gives it back, and the
// switch multicasts it. A port carries the buffer about once each way, where a ring needs twice.
//
//   0 ─┐             ┌─► owner ─┐             ┌─► 0
//   1 ─┼─► switch ───┤          ├─► switch ───┼─► 1
//   2 ─┘   (reduce)  └─► owner ─┘  (multicast)└─► 2
namespace tutti::catalog {
namespace {

using enum Buffer;

constexpr Walk every_block{.part_stride = 1};
constexpr Walk each_owner{.stride = 1};
constexpr Peers the_switch{.is_switch = true};

std::vector<Step> switch_steps(const Role& me) {
  std::vector<Step> steps;
  const int n = me.ranks;
  if (me.collective != Collective::all_gather) {
    steps = {{.parts = n, .block = every_block, .from = {me.everyone()}, .completes = true, .write = scratch},
             {.turns = n, .together = true, .block = each_owner, .read = scratch, .to = {{each_owner}}}};
  }
  if (me.collective != Collective::reduce_scatter) {
    const int lag = steps.empty() ? 0 : 1;
    steps.push_back(
        {.turns = n, .together = true, .lag = lag, .block = each_owner, .from = {{each_owner}}, .write = scratch});
    steps.push_back({.parts = n, .lag = lag, .block = every_block, .read = scratch, .to = {me.everyone()}});
  }
  return steps;
}

std::vector<Step> rank_steps(const Role& me) {
  const Step offer{.parts = me.ranks, .block = every_block, .read = input, .to = {the_switch}};
  Step collect{.parts = me.ranks, .lag = 1, .block = every_block, .from = {the_switch}, .write = output};
  if (me.collective == Collective::all_gather)
    return {{.block = me.self(), .read = input, .to = {the_switch}}, collect};
  if (me.collective == Collective::reduce_scatter) {
    return {offer, {.lag = 1, .block = me.self(), .from = {the_switch}, .write = output}};
  }
  collect.lag = 2;
  return {offer, {.lag = 1, .block = me.self(), .from = {the_switch}, .to = {the_switch}}, collect};
}

}  // namespace

Algorithm nvls() {
  using enum Collective;
  return {.name = "nvls",
          .collectives = {all_reduce, all_gather, reduce_scatter},
          .program =
              [](const Role& me) {
                return Program{me.ranks, me.is_switch() ? switch_steps(me) : rank_steps(me)};
              },
          .needs = Needs::nvswitch,
          .objection = [](const Role& job) -> std::string_view {
            return job.domains() == 1 ? "" : "works within one NVLink domain";
          }};
}

}  // namespace tutti::catalog
