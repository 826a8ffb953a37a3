#include <fmt/core.h>

#include <algorithm>

#include "validation/doctor/checks.hpp"
#include "validation/doctor/lineup.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

bool are_alike(const RecordedCall& one, const RecordedCall& other) {
  return one.operation == other.operation && one.count == other.count && one.peer == other.peer;
}

std::string_view difference_between(const RecordedCall& one, const RecordedCall& other) {
  if (one.operation->name != other.operation->name && !one.is_transfer()) return "collective";
  if (one.operation->type != other.operation->type) return "type";
  if (one.count != other.count) return "count";
  return one.operation->op != other.operation->op ? "operator" : "root";
}

/// Ranks that made the same call.
struct Faction {
  Lineup::Entry first;
  std::vector<int> ranks;
};

/// The largest comes first.
std::vector<Faction> factions_in(const Lineup& lineup) {
  std::vector<Faction> factions;
  for (const Lineup::Entry& entry : lineup.entries()) {
    if (entry.call->operation == nullptr) continue;
    auto own =
        std::ranges::find_if(factions, [&](const Faction& one) { return are_alike(*one.first.call, *entry.call); });
    if (own == factions.end()) own = factions.insert(own, {entry, {}});
    own->ranks.push_back(entry.member->rank);
  }
  std::ranges::stable_sort(factions, std::greater(), [](const Faction& one) { return one.ranks.size(); });
  return factions;
}

/// Whether, from `index` on, `ahead` makes the calls that `other` makes one later.
bool skips_call(const Member& ahead, const Member& other, std::int64_t index) {
  constexpr int calls_to_compare = 8;
  int compared = 0;
  for (; compared < calls_to_compare; ++compared) {
    const RecordedCall* early = ahead.collective(index + compared);
    const RecordedCall* late = other.collective(index + compared + 1);
    if (early == nullptr || late == nullptr) break;
    if (!are_alike(*early, *late)) return false;
  }
  return compared > 0;
}

Finding mismatch_between(const Communicator& communicator, const std::vector<Faction>& factions) {
  const Lineup::Entry& usual = factions[0].first;
  const Lineup::Entry& odd = factions[1].first;
  const std::int64_t index = usual.call->index;
  const bool has_majority = factions[0].ranks.size() > factions[1].ranks.size();
  Finding finding{
      .failure = FailureClass::data_mismatch,
      .kind = "mismatch",
      .summary = fmt::format("Ranks disagree on the {} of call {} of {}: {} called {}; {} called {}.",
                             difference_between(*usual.call, *odd.call), index, communicator.name,
                             who_text(communicator, factions[1].ranks), operation_text(*odd.call),
                             has_majority ? ranks_text(factions[0].ranks) : who_text(communicator, factions[0].ranks),
                             operation_text(*usual.call)),
      .advice =
          "Find where the program makes this call, and what differs between ranks there: a shape, a type or a branch.",
      .communicator = &communicator,
      .call = index};
  constexpr std::size_t most_details = 4;
  for (std::size_t at = has_majority ? 1 : 0; at < factions.size(); ++at) {
    const Faction& faction = factions[at];
    finding.ranks.insert(finding.ranks.end(), faction.ranks.begin(), faction.ranks.end());
    if (at < 2 || at >= 2 + most_details) continue;
    finding.details.push_back(sentence(
        fmt::format("{} called {}", who_text(communicator, faction.ranks), operation_text(*faction.first.call))));
  }
  const bool odd_skips = skips_call(*odd.member, *usual.member, index);
  const bool odd_adds = skips_call(*usual.member, *odd.member, index);
  if (odd_skips != odd_adds) {
    finding.details.push_back(fmt::format("The calls that follow agree if {} {}.", ranks_text(factions[1].ranks),
                                          odd_skips ? "skipped this call" : "made one call more here"));
  }
  return finding;
}

std::optional<Finding> collective_mismatch(const Communicator& communicator) {
  for (Lineup lineup(communicator); lineup.advance();) {
    const RecordedCall& first = *lineup.entries().front().call;
    if (std::ranges::all_of(lineup.entries(), [&](const Lineup::Entry& one) { return are_alike(*one.call, first); }))
      continue;
    if (const std::vector<Faction> factions = factions_in(lineup); factions.size() > 1) {
      return mismatch_between(communicator, factions);
    }
  }
  return std::nullopt;
}

std::optional<Finding> transfer_mismatch(const Communicator& communicator) {
  for (const auto& [rank, sender] : communicator.members) {
    if (sender.source == Source::torch_dump) continue;  // Its pairs are a guess.
    for (const RecordedCall& send : sender.transfers) {
      const auto peer = communicator.members.find(send.peer);
      if (!send.operation->is_send() || peer == communicator.members.end()) continue;
      const RecordedCall* receive = peer->second.counterpart(send, rank);
      if (receive == nullptr || (receive->count == send.count && receive->operation->type == send.operation->type))
        continue;
      return Finding{
          FailureClass::data_mismatch,
          "mismatch",
          fmt::format("Ranks disagree on the {} of transfer {} between them in {}: {} made {}; {} made {}.",
                      difference_between(send, *receive), send.index, communicator.name, who_text(communicator, {rank}),
                      call_text(send), who_text(communicator, {send.peer}), call_text(*receive)),
          "A receive must have the count and the type of its send: check how each side works them out.",
          {rank, send.peer},
          &communicator};
    }
  }
  return std::nullopt;
}

}  // namespace

void find_mismatch(const Communicator& communicator, Diagnosis& diagnosis) {
  std::optional<Finding> finding = collective_mismatch(communicator);
  if (!finding) finding = transfer_mismatch(communicator);
  if (finding) diagnosis.findings.push_back(*finding);
}

}  // namespace tutti::doctor
