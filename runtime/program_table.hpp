#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "algorithms/schedule.hpp"
#include "runtime/backend.hpp"

namespace tutti {

/// What all ranks can tell of a schedule without talking.
struct Verdict {
  bool fits_a_kernel = true;
  bool rounds_once = true;  ///< Every reduction takes all ranks' operands in one step, in the order of ranks.
};
Verdict judge(const Schedule& schedule);

/// One rank's programs, encoded for the kernels. Programs hold no sizes, so each goes to the device only once.
class ProgramTable {
 public:
  struct Entry {
    const kernels::Vector* programs = nullptr;
    std::uint32_t vectors = 0;  ///< Of each variant.
    std::uint32_t variants = 0;
    std::uint32_t most_lanes = 0;
    std::vector<int> peers;
  };

  /// `backend` must outlast the table.
  ProgramTable(Backend& backend, int rank);

  /// The schedule must fit a kernel.
  const Entry& entry(const Schedule& schedule);

 private:
  Entry load(const Schedule& schedule);

  Backend& backend_;
  int rank_;
  std::vector<std::unique_ptr<Memory>> memory_;
  Bytes used_ = 0;  // Of the latest memory.
  std::map<std::tuple<const Algorithm*, Collective, int>, Entry> entries_;
};

}  // namespace tutti
