#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "validation/doctor/checks.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

constexpr std::size_t most_ranks_listed_singly = 8;

/// Without a transfer's peer where ranks are summarised, since each has its own.
std::string state_text(const Member& member, bool is_summary) {
  if (member.failure) return "failed with " + member.failure->result;
  if (!member.pending.empty()) {
    const RecordedCall call =
        std::ranges::min(member.pending, {}, [](const Pending& one) { return one.call.order; }).call;
    return "waiting in " + (is_summary && call.is_transfer() ? "a " + call.operation->name : call_text(call));
  }
  if (member.life == Life::ready) return member.source == Source::log ? "ready" : "idle";
  constexpr std::array lives = {"in init", "", "destroyed", "aborted", "silent", "gone"};
  return lives.at(static_cast<int>(member.life));
}

}  // namespace

std::vector<RankStates> states_of(const Communicator& communicator) {
  const bool is_summary = communicator.members.size() > most_ranks_listed_singly;
  std::map<std::tuple<int, std::int64_t, std::string>, std::vector<const Member*>> alike;
  for (const auto& [rank, member] : communicator.members) {
    alike[{is_summary ? 0 : rank, member.made, state_text(member, is_summary)}].push_back(&member);
  }
  std::vector<RankStates> rows;
  for (const auto& [key, members] : alike) {
    const Member& first = *members.front();
    RankStates row{
        &communicator, {}, "", first.made > 0 ? std::optional(first.made - 1) : std::nullopt, std::get<2>(key)};
    std::set<std::string> hosts;
    std::optional<double> seconds;
    for (const Member* member : members) {
      row.ranks.push_back(member->rank);
      hosts.insert(member->process->host);
      if (!member->pending.empty()) seconds = std::max(seconds, member->pending.front().seconds);
    }
    row.place = members.size() == 1 ? place_text(first)
                : hosts.size() == 1 ? *hosts.begin()
                                    : fmt::format("{} hosts", hosts.size());
    if (seconds && !first.failure) row.state += fmt::format(" for {:.1f} s", *seconds);
    rows.push_back(row);
  }
  std::ranges::sort(rows, {}, [](const RankStates& row) { return row.ranks.front(); });
  if (const std::vector<int> absent = communicator.absent_ranks(); !absent.empty()) {
    rows.push_back({&communicator, absent, "", std::nullopt, "no record"});
  }
  return rows;
}

}  // namespace tutti::doctor
