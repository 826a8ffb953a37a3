#include "runtime/health/disagreement.hpp"

#include <map>

namespace tutti::health {
namespace {

/// Ranks that made the same call.
struct Party {
  Entry entry;
  std::vector<int> ranks;
};

/// The largest first.
std::vector<Party> parties_at(const Reports& reports, std::uint64_t index) {
  std::vector<Party> parties;
  std::map<std::uint32_t, std::size_t> places;
  for (const Report& report : reports) {
    const Entry* entry = report.collective(index);
    if (entry == nullptr) continue;
    const auto [place, is_new] = places.try_emplace(entry->way, parties.size());
    if (is_new) parties.push_back({*entry, {}});
    parties[place->second].ranks.push_back(report.rank);
  }
  std::ranges::stable_sort(parties, std::greater(), [](const Party& party) { return party.ranks.size(); });
  return parties;
}

const char* what_differs(const Entry& a, const Entry& b) {
  if (a.collective != b.collective || a.tokens != b.tokens) return "collective";
  if (a.tokens != Entry::Tokens::none) return "tuttiMoe_t";
  if (a.type != b.type) return "type";
  if (a.count != b.count) return "count";
  if (a.op != b.op) return "operator";
  return a.root != b.root ? "root" : "forced algorithm";
}

/// Each party's next call is the one that the other made here. Only calls that do not block can show it.
bool is_out_of_order(const Reports& reports, const Party& odd, const Party& usual) {
  const auto makes = [&](const Party& party, std::uint64_t index, const Party& other) {
    const Entry* entry = std::ranges::find(reports, party.ranks.front(), &Report::rank)->collective(index);
    return entry != nullptr && entry->way == other.entry.way;
  };
  return makes(usual, odd.entry.index + 1, odd) && makes(odd, odd.entry.index + 1, usual);
}

}  // namespace

std::optional<std::uint64_t> first_difference(const Report& a, const Report& b) {
  for (const Entry& entry : a.latest_collectives) {
    const Entry* other = b.collective(entry.index);
    if (other != nullptr && histories_differ(entry, *other)) return entry.index;
  }
  return std::nullopt;
}

std::optional<int> rank_that_differs(const Report& report, const Reports& others) {
  const auto other =
      std::ranges::find_if(others, [&](const Report& each) { return first_difference(each, report).has_value(); });
  return other == others.end() ? std::nullopt : std::optional(other->rank);
}

bool is_undecided(const Reports& reports, std::uint64_t index, int ranks) {
  const std::vector<Party> parties = parties_at(reports, index);
  const auto may_yet_come = [&](const Report& report) { return report.collectives <= index && !report.has_left(); };
  return (parties.empty() || 2 * std::ssize(parties.front().ranks) <= ranks) &&
         std::ranges::any_of(reports, may_yet_come);
}

Verdict verdict_on_collective(const Crew& crew, const Reports& reports, std::uint64_t index) {
  const std::vector<Party> parties = parties_at(reports, index);
  if (parties.size() < 2) {
    return {ncclInvalidUsage, nobody,
            fmt::format("ranks disagree on a call before call {}, too long ago for their flight records", index)};
  }
  const Party& usual = parties[0];
  const Party& odd = parties[1];
  const bool is_tie = usual.ranks.size() == odd.ranks.size();
  std::string text = fmt::format("ranks disagree on the {} of call {}: {} made {}, but {} made {}",
                                 is_out_of_order(reports, odd, usual) ? "order" : what_differs(odd.entry, usual.entry),
                                 index, crew.names(odd.ranks), text_of(odd.entry),
                                 is_tie ? crew.names(usual.ranks) : numbers_of(usual.ranks), text_of(usual.entry));
  if (parties.size() > 2) text += fmt::format(", and {} made yet another", numbers_of(parties[2].ranks));
  return {ncclInvalidUsage, is_tie ? nobody : odd.ranks.front(), text};
}

std::optional<Verdict> verdict_on_transfers(const Crew& crew, const Report& a, const Report& b) {
  for (const auto& [sender, receiver] : {std::pair(&a, &b), {&b, &a}}) {
    std::map<std::uint64_t, const Entry*> receives;
    for (const Entry& entry : receiver->latest_transfers) {
      if (entry.kind == Entry::Kind::receive && entry.root == sender->rank) receives[entry.history] = &entry;
    }
    for (const Entry& send : sender->latest_transfers) {
      const auto match = receives.find(send.history);
      if (send.kind != Entry::Kind::send || send.root != receiver->rank || match == receives.end() ||
          send.call().count_bytes() == match->second->call().count_bytes()) {
        continue;
      }
      return Verdict{
          ncclInvalidUsage, nobody,
          fmt::format("ranks disagree on the length of their message {}: {} made {}, but {} made {}", send.history,
                      crew.name(sender->rank), text_of(send), crew.name(receiver->rank), text_of(*match->second))};
    }
  }
  return std::nullopt;
}

Verdict verdict_without_evidence(const Crew& crew, int a, int b) {
  return {ncclInvalidUsage, nobody,
          fmt::format("ranks disagree on a call: {} and {} ran different ones, as when they replay different graphs",
                      crew.name(a), crew.name(b))};
}

}  // namespace tutti::health
