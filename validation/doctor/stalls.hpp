#pragma once

#include "validation/doctor/workers.hpp"

namespace tutti::doctor {

/// A shorter wait is part of running.
inline constexpr double least_stall_seconds = 5;

/// Why a rank has not joined a call, from the surest cause to the least sure.
enum class Absence : std::uint8_t { gone, silent, never_called, queued, unrecorded };

struct Blocker {
  int rank;
  Absence absence;
  const Member* member = nullptr;
  std::optional<std::size_t> stall = {};  ///< Where its worker waits in turn.
};

/// A call that does not end, with the ranks that are in it and those that are not.
struct Stall {
  const Communicator* communicator;
  RecordedCall call;
  std::vector<Blocker> blockers;
  std::vector<int> waiters = {};
  std::optional<double> seconds = {};
};

/// Each worker waits in at most one.
std::vector<Stall> find_stalls(const Evidence& evidence, const Workers& workers);

}  // namespace tutti::doctor
