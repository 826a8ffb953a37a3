#include <algorithm>

#include "algorithms/program.hpp"

// Scratch slot i holds the block that must travel i ranks ahead. In step k, all slots whose number has bit k set
// travel 2^k ranks, as one message. Every block has then gone its whole way, in log(ranks) messages from each rank
// where a direct exchange sends one to every rank. The price is that a block moves several times.
//
//   slot   0 1 2 3 4 5 6 7
//   +1       ■   ■   ■   ■
//   +2         ■ ■     ■ ■
//   +4             ■ ■ ■ ■
namespace tutti::catalog {
namespace {

using enum Buffer;

Program program(const Role& me) {
  const int ranks = me.ranks;
  const Walk every_slot{.part_stride = 1};
  std::vector<Step> steps = {
      {.parts = ranks, .block = {me.position, 0, 1}, .read = input, .write = scratch, .write_block = every_slot}};
  for (int distance = 1; distance < ranks; distance *= 2) {
    const int parts = ranks / (2 * distance) * distance + std::max(0, ranks % (2 * distance) - distance);
    const Walk slots{.start = distance, .part_stride = 2 * distance, .run = distance};
    steps.push_back({.parts = parts, .block = slots, .read = scratch, .to = {{me.ahead(distance)}}});
    steps.push_back({.parts = parts, .block = slots, .from = {{me.behind(distance)}}, .write = scratch});
  }
  steps.push_back(
      {.parts = ranks, .block = every_slot, .read = scratch, .write = output, .write_block = Walk{me.position, 0, -1}});
  return {ranks, steps};
}

}  // namespace

Algorithm bruck() {
  return {.name = "bruck", .collectives = {Collective::all_to_all}, .program = program, .kind_of = all_alike};
}

}  // namespace tutti::catalog
