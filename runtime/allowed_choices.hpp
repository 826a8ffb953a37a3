#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/program.hpp"
#include "models/kinds.hpp"

namespace tutti {

/// What NCCL_ALGO and NCCL_PROTO leave to choose from. As in NCCL, a list that names no collective does not
/// restrict all_to_all, gather, scatter or sendrecv.
class AllowedChoices {
 public:
  /// Throws ncclInvalidUsage for an unknown name.
  static AllowedChoices from_environment();

  [[nodiscard]] bool allows(Collective collective, const Algorithm& algorithm) const;
  [[nodiscard]] bool allows(Collective collective, Protocol protocol) const;
  /// Equal on ranks that allow the same, however they spell it.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  AllowedChoices() = default;

  // For each collective, a bit for each choice.
  std::vector<std::uint64_t> algorithms_;
  std::vector<std::uint64_t> protocols_;
};

}  // namespace tutti
