#include "runtime/health/report.hpp"

namespace tutti::health {
namespace {

template <class Items>
void append_list(meeting::Message& message, const Items& items) {
  static_assert(std::has_unique_object_representations_v<typename Items::value_type>);
  meeting::append(message, meeting::packed(items.size()));
  meeting::append(message, std::as_bytes(std::span(items)));
}

template <class Items>
Items take_list(meeting::Reader& reader) {
  const std::size_t count = std::min(reader.take<std::size_t>(), reader.rest().size() + 1);
  const std::span<const std::byte> bytes = reader.take(count * sizeof(typename Items::value_type));
  Items items;
  items.resize(count);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(items.data()));
  return items;
}

/// Values arrive as bytes, so a flag or an enumerator may be none of its type's. Tables are indexed by them.
template <class Small>
bool is_at_most(const Small& value, Small last) {
  return std::to_integer<int>(*reinterpret_cast<const std::byte*>(&value)) <= static_cast<int>(last);
}

bool is_sound_entry(const Entry& entry) {
  return is_at_most(entry.is_captured, true) && is_at_most(entry.kind, Entry::Kind::receive) &&
         is_at_most(entry.collective, Collective::sendrecv) && is_at_most(entry.type, DataType::e5m2) &&
         is_at_most(entry.op, ReduceOp::avg) && is_at_most(entry.tokens, Entry::Tokens::combine);
}

bool is_sound_report(const Report& report) {
  return report.rank >= 0 && is_at_most(report.state, Standing::State::gone) &&
         is_at_most(report.departure, Standing::Departure::cut_short) && is_at_most(report.has_warned, true) &&
         is_sound_entry(report.waiting_in) && std::ranges::all_of(report.latest_collectives, is_sound_entry) &&
         std::ranges::all_of(report.latest_transfers, is_sound_entry);
}

void keep_latest(std::vector<Entry>& entries, std::size_t most) {
  entries.erase(entries.begin(), entries.end() - static_cast<std::ptrdiff_t>(std::min(most, entries.size())));
}

}  // namespace

const Entry* Report::collective(std::uint64_t index) const {
  const auto found = std::ranges::lower_bound(latest_collectives, index, {}, &Entry::index);
  return found != latest_collectives.end() && found->index == index ? &*found : nullptr;
}

Traffic Report::traffic_with(int peer) const {
  const auto found = std::ranges::find(traffic, static_cast<std::uint64_t>(peer), &Traffic::peer);
  return found == traffic.end() ? Traffic{} : *found;
}

Report Report::narrowed_to(const Question& question) const {
  Report narrow = *this;
  std::erase_if(narrow.latest_collectives, [&](const Entry& entry) { return entry.index >= question.end; });
  keep_latest(narrow.latest_collectives, question.collectives);
  keep_latest(narrow.latest_transfers, question.transfers);
  std::erase_if(narrow.traffic, [&](const Traffic& with) { return static_cast<int>(with.peer) != question.peer; });
  return narrow;
}

Report report_of_absent(int rank, const meeting::Message& reply) {
  const bool is_gone = meeting::Reader(reply).take<std::int32_t>() == ncclRemoteError;
  return {{.rank = rank,
           .state = is_gone ? Standing::State::gone : Standing::State::silent,
           .departure = is_gone ? Standing::Departure::unknown : Standing::Departure::none}};
}

Reports merged(Reports reports) {
  std::ranges::sort(reports, {}, [](const Report& report) {
    return std::tuple(report.rank, !report.tells_its_calls(), !report.has_left());
  });
  const auto are_of_one_rank = [](const Report& a, const Report& b) { return a.rank == b.rank; };
  reports.erase(std::unique(reports.begin(), reports.end(), are_of_one_rank), reports.end());
  return reports;
}

void append(meeting::Message& message, const std::optional<Verdict>& verdict) {
  const Verdict given = verdict.value_or(Verdict{});
  meeting::append(message, meeting::packed(static_cast<std::int32_t>(given.result), given.culprit));
  append_list(message, given.text);
}

std::optional<Verdict> take_verdict(meeting::Reader& reader) {
  Verdict verdict{meeting::take_result(reader), reader.take<int>(), take_list<std::string>(reader)};
  return verdict.result == ncclSuccess ? std::nullopt : std::optional(std::move(verdict));
}

meeting::SharedMessage reply_of(const Reports& reports) {
  meeting::Message body;
  for (const Report& report : reports) {
    meeting::append(body, meeting::packed(static_cast<const Standing&>(report)));
    append_list(body, report.latest_collectives);
    append_list(body, report.latest_transfers);
    append_list(body, report.traffic);
    append(body, report.verdict);
  }
  return meeting::reply_of(ncclSuccess, body);
}

std::optional<Reports> reports_in(const meeting::Message& reply) {
  Reports reports;
  try {
    for (meeting::Reader reader = meeting::body_of(reply); reports.empty() || !reader.rest().empty();) {
      reports.push_back({reader.take<Standing>(), take_list<std::vector<Entry>>(reader),
                         take_list<std::vector<Entry>>(reader), take_list<std::vector<Traffic>>(reader),
                         take_verdict(reader)});
      if (!is_sound_report(reports.back())) return std::nullopt;
    }
  } catch (const RuntimeError&) {
    return std::nullopt;
  }
  return reports;
}

}  // namespace tutti::health
