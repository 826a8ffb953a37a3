#pragma once

#include <numeric>

#include "algorithms/program.hpp"

namespace tutti::catalog {

/// Positions as rows of one NVLink domain each, and columns of one rail each. Unequal domains give shorter rows,
/// and a single domain is made as square as its size allows.
struct Grid {
  explicit Grid(const Role& me) : width(me.domain_starts[1]) {
    if (me.domains() > 1 && width * me.domains() != me.ranks) {
      width = std::gcd(std::gcd(width, me.ranks), me.ranks - me.domain_starts[me.domains() - 1]);
    }
    for (int side = 2; me.domains() == 1 && side * side <= me.ranks; ++side) {
      if (me.ranks % side == 0) width = me.ranks / side;
    }
    height = me.ranks / width;
    row = me.position / width;
    column = me.position % width;
  }

  [[nodiscard]] Circle own_row() const { return {row * width, 1, width}; }
  [[nodiscard]] Circle own_column() const { return {column, width, height}; }

  int width;
  int height = 1;
  int row = 0;
  int column = 0;
};

}  // namespace tutti::catalog
