#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/traffic.hpp"

namespace tutti {

/// Items of one colour are timed as one.
struct Colouring {
  std::vector<std::uint64_t> workers;
  std::vector<std::uint64_t> connections;
  std::vector<std::uint64_t> links;
};

Colouring colour_all_differently(const Traffic& traffic, const Fabric& fabric);

/// Splits colours until items of one colour have neighbours of the same colours, equally many of each. Such items
/// behave alike at every moment, so nothing is lost. Where that takes too many colours, it stops earlier: links
/// with equal loads are then pooled, and a worker waits for all that any worker of its colour waits for.
Colouring colour_alike(const Traffic& traffic, const Fabric& fabric);

}  // namespace tutti
