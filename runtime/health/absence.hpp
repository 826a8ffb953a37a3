#pragma once

#include "runtime/health/wording.hpp"

// Finds whom a waiting rank is waiting for.
namespace tutti::health {

/// One rank's wait, with all ranks' reports on their traffic with it and their collectives up to its own.
struct Wait {
  const Crew& crew;
  const Report& own;  ///< With the transfers of the group that it is in.
  const Reports& reports;
};

/// Where a rank that it needs has left.
std::optional<Verdict> verdict_on_absence(const Wait& wait);
/// Who is waiting for whom, and how far each of those has got.
std::string explanation_of(const Wait& wait);

Verdict verdict_on_abort(const Crew& crew, const Report& aborted);

}  // namespace tutti::health
