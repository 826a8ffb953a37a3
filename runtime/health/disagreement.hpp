#pragma once

#include "runtime/health/wording.hpp"

// Finds where ranks' calls differ, and says so.
namespace tutti::health {

/// Whether two ranks' collectives differ up to this one. Where only one rank has captured calls in graphs, its log
/// lacks the replays, and so proves nothing.
inline bool histories_differ(const Entry& a, const Entry& b) {
  return a.history != b.history && a.captures == b.captures;
}

std::optional<std::uint64_t> first_difference(const Report& a, const Report& b);
/// The first of `others` whose latest calls show another history.
std::optional<int> rank_that_differs(const Report& report, const Reports& others);
/// Whether more reports could change who the odd ranks are at that collective.
bool is_undecided(const Reports& reports, std::uint64_t index, int ranks);
Verdict verdict_on_collective(const Crew& crew, const Reports& reports, std::uint64_t index);
/// Where a send and its receive differ in length.
std::optional<Verdict> verdict_on_transfers(const Crew& crew, const Report& a, const Report& b);
/// Where kernels found that two ranks differ, and their logs do not show it.
Verdict verdict_without_evidence(const Crew& crew, int a, int b);

}  // namespace tutti::health
