#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "algorithms/schedule.hpp"
#include "kernels/launch.hpp"

namespace tutti {

/// One rank's programs for every algorithm, collective and root, encoded for the kernels. Programs hold no sizes,
/// so they all go to the device once, and a call never copies or allocates there, not even under graph capture.
class ProgramTable {
 public:
  struct Entry {
    std::size_t first_vector = 0;
    std::uint32_t vectors = 0;  ///< Of each variant.
    std::uint32_t variants = 0;
    std::uint32_t most_lanes = 0;
  };

  ProgramTable(const Layout& layout, int rank);

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  /// Null where the algorithm does not apply, or where some rank's program would be too large for a kernel.
  [[nodiscard]] const Entry* find(const Algorithm* algorithm, Collective collective, int root) const;

 private:
  Entry append(const Schedule& schedule, int rank);

  std::vector<std::byte> bytes_;
  std::map<std::tuple<const Algorithm*, Collective, int>, Entry> entries_;
};

}  // namespace tutti
