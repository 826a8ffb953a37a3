#include "validation/doctor/evidence.hpp"

#include <algorithm>
#include <tuple>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/workload.hpp"

namespace tutti::doctor {
namespace {

/// One line names a communicator, and each of its ranks is then looked for.
constexpr std::int64_t max_seats = 20'000'000;

std::tuple<int, bool, std::int64_t> place_among_transfers(const RecordedCall& call) {
  return {call.peer, call.operation->is_send(), call.index};
}

}  // namespace

const RecordedCall* Member::collective(std::int64_t index) const {
  const auto found = std::ranges::lower_bound(collectives, index, {}, &RecordedCall::index);
  return found != collectives.end() && found->index == index ? &*found : nullptr;
}

const RecordedCall* Member::counterpart(const RecordedCall& transfer, int from) const {
  const std::tuple wanted(from, !transfer.operation->is_send(), transfer.index);
  const auto found = std::ranges::lower_bound(transfers, wanted, {}, place_among_transfers);
  return found != transfers.end() && place_among_transfers(*found) == wanted ? &*found : nullptr;
}

void Member::sort_transfers() {
  std::ranges::sort(transfers, {}, place_among_transfers);
}

std::vector<int> Communicator::absent_ranks() const {
  std::vector<int> absent;
  for (int position = 0; position < size; ++position) {
    const int rank = listed_ranks.empty() ? position : listed_ranks[position];
    if (!members.contains(rank)) absent.push_back(rank);
  }
  return absent;
}

bool Communicator::is_from(Source source) const {
  return std::ranges::all_of(members, [&](const auto& entry) { return entry.second.source == source; });
}

bool Communicator::spans_hosts() const {
  return std::ranges::any_of(
      members, [&](const auto& entry) { return entry.second.process->host != members.begin()->second.process->host; });
}

Process& Evidence::process(const std::string& host, std::int64_t pid) {
  return processes.try_emplace({host, pid}, Process{host, pid}).first->second;
}

Communicator& Evidence::communicator(const std::string& name, int size) {
  const auto [entry, is_new] = communicators.try_emplace(name, Communicator{name, size});
  if (is_new) seats_ += size;
  if (seats_ > max_seats) throw InputError("the communicators are past the limit of {} ranks in all", max_seats);
  return entry->second;
}

std::uint32_t Evidence::next_order() {
  if (calls_ == max_calls) throw InputError("this is past the limit of {} calls in all files", max_calls);
  return calls_++;
}

RecordedCall call_named(Evidence& evidence, Operation operation, std::int64_t count, int peer) {
  static const std::vector<Collective> collectives = every<Collective>();
  const auto known =
      std::ranges::find_if(collectives, [&](Collective kind) { return name_of(kind) == operation.name; });
  const bool is_known = known != collectives.end();
  if (!is_known || !reduces(*known)) operation.op.clear();
  const bool has_peer = is_known ? has_root(*known) : operation.is_transfer();
  return {.operation = evidence.operation(std::move(operation)),
          .count = count,
          .peer = has_peer ? peer : static_cast<int>(unknown)};
}

}  // namespace tutti::doctor
