#pragma once

#include <optional>
#include <string>
#include <vector>

#include "algorithms/selection.hpp"
#include "algorithms/token_job.hpp"

namespace tutti {

/// Why a prediction is what it is.
struct Explanation {
  struct Contender {
    Choice choice;
    Seconds estimate{};
    std::optional<Seconds> simulated = {};
  };
  struct BusyLink {
    std::string name;
    LinkKind kind = LinkKind::memory;
    int alike = 0;  ///< How many links are as busy, this one included.
    Bandwidth capacity;
    Seconds busy{};
  };

  std::vector<Contender> contenders = {};  ///< The best of each algorithm and protocol, the winner first.
  Seconds latency{};                       ///< The time of the same steps with no data in them.
  std::vector<BusyLink> links = {};
  Seconds lower_bound{};
  std::string bound_cause = {};
};

/// The busiest resource of each kind, busiest first.
std::vector<Explanation::BusyLink> busiest_links(const Job& job, const Fabric& fabric);

/// All but the contenders.
Explanation explain_tokens(const TokenJob& job);

}  // namespace tutti
