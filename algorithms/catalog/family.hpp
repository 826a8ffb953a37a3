#pragma once

#include <bit>
#include <optional>

#include "algorithms/program.hpp"

// The binary trees that algorithms reduce along.
namespace tutti::catalog {

struct Family {
  std::optional<int> parent;
  std::vector<int> children;

  [[nodiscard]] PeerList above() const { return parent ? PeerList{{{*parent}}} : PeerList{}; }
  [[nodiscard]] PeerList below() const {
    PeerList peers;
    for (const int child : children) peers.push_back({{child}});
    return peers;
  }
};

/// The top of an in-order tree over [begin, end), chosen so that every even offset is a leaf.
inline int top_of(int begin, int end) {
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

/// In one of two trees, shifted by one place so that the inner members of each are leaves of the other.
template <class Rename>
Family double_tree_family(int member, int size, int tree, Rename rename) {
  return binary_family((member - tree + size) % size, size,
                       [&](int relative) { return rename((relative + tree) % size); });
}

template <class FamilyOf>
int depth_in(int member, FamilyOf family_of) {
  int depth = 0;
  for (auto above = family_of(member).parent; above; above = family_of(*above).parent) ++depth;
  return depth;
}

}  // namespace tutti::catalog
