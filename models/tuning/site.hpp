#pragma once

#include <set>

#include "models/tuning/table.hpp"

namespace tutti::tuning {

/// What a running job sees of its hardware. It may be a small part of a system.
struct Site {
  Shape shape;
  std::set<std::string> products;  ///< As the driver names the GPUs, or "host".
  int gpus = 0;
  int gpus_per_node = 0;  ///< The most, like `nodes_per_domain`.
  int nodes_per_domain = 0;

  /// Why it cannot be a part of that system. Empty if it can.
  [[nodiscard]] std::string difference_from(const System& system) const;
};

}  // namespace tutti::tuning
