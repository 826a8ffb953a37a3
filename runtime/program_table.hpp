#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "algorithms/direct.hpp"
#include "runtime/backend.hpp"

namespace tutti {

/// One rank's programs, encoded for the kernels. Programs hold no sizes, so each goes to the device only once.
class ProgramTable {
 public:
  struct Entry {
    const kernels::Vector* programs = nullptr;
    std::uint32_t vectors = 0;  ///< Of each variant.
    std::uint32_t variants = 0;
    std::uint32_t most_lanes = 0;
    std::uint32_t first_direct_vector = 0;
    kernels::HopShape hop = {};  ///< Where the verdict is that it hops.
    std::vector<int> peers;
  };
  /// Where a protocol's ring lies, from a peer or to it.
  using Rings = std::function<std::byte*(Protocol protocol, int peer, bool incoming)>;

  /// `backend` must outlast the table.
  ProgramTable(Backend& backend, int rank, Rings rings);

  /// The schedule must fit a kernel. `direct`, unless it is null, is its direct form.
  const Entry& entry(const Schedule& schedule, Protocol protocol, const DirectForm* direct);

 private:
  Entry load(const Schedule& schedule, Protocol protocol, const DirectForm* direct);

  Backend& backend_;
  int rank_;
  Rings rings_;
  std::vector<std::unique_ptr<Memory>> memory_;
  Bytes used_ = 0;  // Of the latest memory.
  std::map<std::tuple<const Algorithm*, Collective, int, Protocol, bool>, Entry> entries_;
};

}  // namespace tutti
