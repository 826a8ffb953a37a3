#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/topology.hpp"

// The systems that a plan compares, for serving and for training.
namespace tutti::plan {

struct System {
  Topology topology;
  std::optional<Topology> unchanged = {};  ///< As it was before any override.
};

/// Whose communication is predicted. See Communication.
struct Libraries {
  std::optional<Library> collectives = {};
  std::optional<std::string> tokens = {};
};

/// Pairs each system that has an answer with the slowest of them, by their places.
template <class System>
std::vector<std::pair<std::size_t, std::size_t>> paired_with_slowest(const std::vector<System>& systems) {
  std::vector<std::size_t> able;
  for (std::size_t system = 0; system < systems.size(); ++system) {
    if (systems[system].findings.best) able.push_back(system);
  }
  const auto slowest = std::ranges::min_element(
      able, {}, [&](std::size_t system) { return systems[system].findings.best->tokens_per_gpu; });
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (const std::size_t system : able) {
    if (system != *slowest) pairs.emplace_back(system, *slowest);
  }
  return pairs;
}

}  // namespace tutti::plan
