#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "models/units.hpp"

namespace tutti {

enum class FaultKind : std::uint8_t { nic, nvlink, uplink, rank };
inline constexpr std::array fault_kinds = {FaultKind::nic, FaultKind::nvlink, FaultKind::uplink, FaultKind::rank};

struct FabricFault {
  FaultKind kind = FaultKind::nic;
  std::vector<int> target;  ///< The numbers of "3/0".
  double share = 1;         ///< Of the normal rate; 0 is dead.
  Seconds delay{};
  std::string blame = {};  ///< Where and how it was written.
};

/// The key that lists such faults.
const char* path_of(FaultKind kind);

/// "3/0 at 50%", "3/0 dead" or "5 late 20 us". Throws InputError.
FabricFault parse_fault(FaultKind kind, std::string_view text);

/// Hands faults to the parts of a fabric as they are built, and notices those that no part asked for.
class FaultLedger {
 public:
  /// Throws InputError if two faults have one target.
  explicit FaultLedger(std::span<const FabricFault> faults);

  /// Null for a healthy part.
  const FabricFault* claim(FaultKind kind, std::initializer_list<int> target);
  double share(FaultKind kind, std::initializer_list<int> target);
  /// Throws InputError about a fault that names nothing in the job.
  void expect_all_claimed() const;

 private:
  struct Entry {
    const FabricFault* fault = nullptr;
    bool claimed = false;
  };
  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace tutti
