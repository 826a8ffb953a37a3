#include <algorithm>
#include <bit>
#include <optional>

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
// its first rank, so that each edge of those trees is the only one to cross the network.
namespace tutti::catalog {
namespace {

using enum Buffer;

struct Family {
  std::optional<int> parent;
  std::vector<int> children;
};

/// The top of an in-order tree over [begin, end), chosen so that every even offset is a leaf.
int top_of(int begin, int end) {
  return begin + static_cast<int>(std::bit_floor(static_cast<unsigned>(end - begin))) - 1;
}

/// The family of `member` in a tree over [0, size), with every member renamed by `rename`.
template <class Rename>
Family binary_family(int member, int size, Rename rename) {
  Family family;
  int begin = 0;
  int end = size;
  for (int top = top_of(begin, end); top != member; top = top_of(begin, end)) {
    family.parent = rename(top);
    if (member < top) {
      end = top;
    } else {
      begin = top + 1;
    }
  }
  if (begin < member) family.children.push_back(rename(top_of(begin, member)));
  if (member + 1 < end) family.children.push_back(rename(top_of(member + 1, end)));
  return family;
}

Family family_of(const Role& me, int position) {
  const auto starts = me.domain_starts;
  const auto shifted = [&](int member, int size, auto position_of) {
    return binary_family((member - me.shape + size) % size, size,
                         [&](int relative) { return position_of((relative + me.shape) % size); });
  };
  const int domains = me.domains();
  if (domains == 1) return shifted(position, me.ranks, [](int member) { return member; });

  const int domain = static_cast<int>(std::ranges::upper_bound(starts, position) - starts.begin()) - 1;
  const int leader = starts[domain];
  const int followers = starts[domain + 1] - leader - 1;
  if (position != leader) {
    Family family = binary_family(position - leader - 1, followers, [&](int member) { return leader + 1 + member; });
    family.parent = family.parent.value_or(leader);
    return family;
  }
  Family family = shifted(domain, domains, [&](int member) { return starts[member]; });
  if (followers > 0) family.children.push_back(leader + 1 + top_of(0, followers));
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

int depth_of(const Role& me) {
  int depth = 0;
  for (auto above = family_of(me, me.position).parent; above; above = family_of(me, *above).parent) ++depth;
  return depth;
}

Program program(const Role& me) {
  const Family family = me.collective == Collective::all_reduce ? family_of(me, me.position) : family_under_root(me);
  const bool top = !family.parent;
  PeerList parent;
  PeerList children;
  if (family.parent) parent.push_back({{*family.parent}});
  for (const int child : family.children) children.push_back({{child}});

  Step up{.read = input, .from = children, .completes = top, .write = top ? output : none, .to = parent};
  Step down{.read = top ? input : none, .from = parent, .write = output, .to = children};
  if (me.collective == Collective::reduce) return {1, {up}};
  if (me.collective == Collective::broadcast) return {1, {down}};
  if (top) {
    up.to = children;
    return {1, {up}};
  }
  down.lag = 2 * depth_of(me);  // The rounds that a slice takes to reach the top and come back.
  return {1, {up, down}};
}

}  // namespace

Algorithm tree() {
  using enum Collective;
  return {.name = "tree",
          .collectives = {all_reduce, broadcast, reduce},
          .program = program,
          .shapes = 2,
          .gateways = Gateways::first};
}

}  // namespace tutti::catalog
