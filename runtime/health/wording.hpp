#pragma once

#include "runtime/health/report.hpp"

// How sentences name ranks and calls.
namespace tutti::health {

struct Whereabouts {
  std::array<char, 64> host = {};
  std::int32_t pid = 0;
  std::int32_t device = -1;
};

struct Crew {
  std::uint64_t communicator = 0;
  std::vector<Whereabouts> ranks;

  [[nodiscard]] int size() const { return static_cast<int>(ranks.size()); }
  /// "rank 2 (node7, GPU 2)"
  [[nodiscard]] std::string name(int rank) const;
  /// The same for a few, and then how many more.
  [[nodiscard]] std::string names(const std::vector<int>& some) const;
};

/// "ranks 0, 1 and 3"
std::string numbers_of(const std::vector<int>& ranks);
/// "all_reduce of 1024 float with sum", or "a send of 8 float to rank 1"
std::string text_of(const Entry& entry);
/// "call 17 (all_reduce of 1024 float with sum)"
std::string title_of(const Entry& entry);

}  // namespace tutti::health
