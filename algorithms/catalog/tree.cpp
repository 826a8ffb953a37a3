#include "algorithms/catalog/family.hpp"
#include "algorithms/catalog/flat.hpp"

// Data is reduced up a binary tree and broadcast down it, in a number of steps that grows with log(ranks).
// Leaves do a third of an inner rank's work, so half of the channels use a second tree, shifted by one place,
// in which the inner ranks of the first are leaves.
//
//        3              4
//     1     5        2     6
//    0 2   4 6      1 3   5 0
//
// With several NVLink domains the two trees join the domains' first ranks, and the rest of a domain hangs below
// its first rank, so that each edge of those trees is the only one to cross the network. In NCCL and RCCL
// the rest hangs there as a chain.
namespace tutti::catalog {
namespace {

using enum Buffer;

enum class Inside : std::uint8_t { tree, chain };

Family family_of(const Role& me, int position, Inside inside = Inside::tree) {
  const auto starts = me.domain_starts;
  if (me.domains() == 1 && inside == Inside::tree) {
    return double_tree_family(position, me.ranks, me.shape, [](int member) { return member; });
  }
  const int domain = me.domain_of(position);
  const int leader = starts[domain];
  const int followers = starts[domain + 1] - leader - 1;
  Family family;
  if (position == leader) {
    family = double_tree_family(domain, me.domains(), me.shape, [&](int member) { return starts[member]; });
  } else if (inside == Inside::chain) {
    family.parent = position - 1;
  } else {
    family = binary_family(position - leader - 1, followers, [&](int member) { return leader + 1 + member; });
    family.parent = family.parent.value_or(leader);
    return family;
  }
  if (position < leader + followers) {
    family.children.push_back(position + 1 + (inside == Inside::tree ? top_of(0, followers) : 0));
  }
  return family;
}

/// The same edges hung from the root: those between it and the top change direction.
Family family_under_root(const Role& me) {
  Family family = family_of(me, me.position);
  std::optional<int> below;
  for (std::optional<int> on_path = me.root; on_path; on_path = family_of(me, *on_path).parent) {
    if (*on_path == me.position) {
      if (family.parent) family.children.push_back(*family.parent);
      if (below) std::erase(family.children, *below);
      family.parent = below;
      break;
    }
    below = on_path;
  }
  return family;
}

int depth_of(const Role& me, Inside inside) {
  const int leader = inside == Inside::chain ? me.domain_starts[me.domain_of(me.position)] : me.position;
  return me.position - leader + depth_in(leader, [&](int position) { return family_of(me, position, inside); });
}

template <Inside inside>
Program program(const Role& me) {
  const Family family =
      me.collective == Collective::all_reduce ? family_of(me, me.position, inside) : family_under_root(me);
  const bool top = !family.parent;
  Step up{.read = input, .from = family.below(), .completes = top, .write = top ? output : none, .to = family.above()};
  Step down{.read = top ? input : none, .from = family.above(), .write = output, .to = family.below()};
  if (me.collective == Collective::reduce) return {1, {up}};
  if (me.collective == Collective::broadcast) return {1, {down}};
  if (top) {
    up.to = family.below();
    return {1, {up}};
  }
  up.crew = Crew::outbound;
  down.crew = Crew::inbound;
  down.lag = 2 * depth_of(me, inside);  // The rounds that a slice takes to reach the top and come back.
  return {1, {up, down}};
}

}  // namespace

Algorithm tree() {
  using enum Collective;
  return {.name = "tree",
          .collectives = {all_reduce, broadcast, reduce},
          .program = program<Inside::tree>,
          .shapes = 2,
          .gateways = Gateways::first};
}

Algorithm chained_tree() {
  return {.name = "tree",
          .collectives = {Collective::all_reduce},
          .program = program<Inside::chain>,
          .shapes = 2,
          .gateways = Gateways::first};
}

}  // namespace tutti::catalog
