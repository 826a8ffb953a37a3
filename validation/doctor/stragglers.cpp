#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "validation/doctor/checks.hpp"
#include "validation/doctor/lineup.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

constexpr double least_delay_seconds = 0.05;  // Well above what clocks under NTP differ by.
constexpr int least_late_calls = 3;           // A checkpoint makes no straggler.
constexpr double least_share_of_time = 0.2;

struct Lateness {
  int calls = 0;
  double seconds = 0;
  std::int64_t first_call = 0;
};

/// The earlier of two in the middle, so that of two ranks one can be late.
double usual_time(std::vector<double>& times) {
  const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

}  // namespace

void find_stragglers(const Communicator& communicator, Diagnosis& diagnosis) {
  std::map<int, Lateness> lateness;
  std::vector<Lineup::Entry> late;
  std::vector<double> times;
  std::optional<double> start;
  double usual = 0;
  for (Lineup lineup(communicator); lineup.advance();) {
    times.clear();
    for (const Lineup::Entry& entry : lineup.entries()) {
      if (entry.call->time > 0) times.push_back(entry.call->time);
    }
    if (times.size() < std::max<std::size_t>(2, communicator.members.size())) {
      late.clear();
      continue;
    }
    const double before = std::exchange(usual, usual_time(times));
    if (!start) start = usual;
    // Calls return before they end. Ranks that went on to this one before the late rank came did not wait for it.
    for (const auto& [member, call] : late) {
      if (call->time > usual) continue;
      Lateness& own = lateness.try_emplace(member->rank, Lateness{.first_call = call->index}).first->second;
      ++own.calls;
      own.seconds += call->time - before;
    }
    late.clear();
    for (const Lineup::Entry& entry : lineup.entries()) {
      if (entry.call->time - usual >= least_delay_seconds) late.push_back(entry);
    }
  }

  const double span = usual - start.value_or(usual);
  std::vector<int> ranks;
  Lateness worst;
  for (const auto& [rank, own] : lateness) {
    if (own.calls < least_late_calls || own.seconds < least_share_of_time * span) continue;
    ranks.push_back(rank);
    if (own.seconds > worst.seconds) worst = own;
  }
  if (ranks.empty()) return;
  diagnosis.findings.push_back(
      {FailureClass::slowness, "straggler",
       sentence(
           fmt::format("{} came late to {} calls of {}, by {:.2f} s on average: the others waited {:.1f} s of {:.1f} s",
                       who_text(communicator, ranks), worst.calls, communicator.name, worst.seconds / worst.calls,
                       worst.seconds, span)),
       fmt::format("Profile what it does between calls: its input, its share of the work, its GPU's clocks.{}",
                   communicator.spans_hosts() ? " Check first that the hosts' clocks agree." : ""),
       ranks, &communicator, worst.first_call});
}

}  // namespace tutti::doctor
