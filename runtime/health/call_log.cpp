#include "runtime/health/call_log.hpp"

#include <algorithm>
#include <ctime>
#include <tuple>

namespace tutti::health {
namespace {

/// To a few milliseconds, which costs a few nanoseconds.
std::int64_t coarse_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

/// Field by field, since wider copies of fields that were just written stall the processor.
template <class Visit>
void for_each_field(Visit visit) {
  std::apply([&](auto... fields) { (visit(fields), ...); },
             std::tuple(&Entry::index, &Entry::others_before, &Entry::count, &Entry::history, &Entry::microseconds,
                        &Entry::root, &Entry::way, &Entry::captures, &Entry::is_captured, &Entry::kind,
                        &Entry::collective, &Entry::type, &Entry::op, &Entry::tokens));
}

}  // namespace

void EntryRing::put(const Entry& entry) {
  Entry& slot = slots_[entry.index % capacity];
  for_each_field([&](auto field) { std::atomic_ref(slot.*field).store(entry.*field, std::memory_order_release); });
  if (entry.index == size_.load(std::memory_order_relaxed)) size_.store(entry.index + 1, std::memory_order_release);
}

std::vector<Entry> EntryRing::before(std::uint64_t end, std::uint64_t most) const {
  end = std::min(end, size());
  const std::uint64_t first = end - std::min({end, most, capacity});
  std::vector<Entry> entries;
  for (std::uint64_t index = first; index < end; ++index) {
    Entry entry;
    Entry& slot = slots_[index % capacity];
    for_each_field([&](auto field) { entry.*field = std::atomic_ref(slot.*field).load(std::memory_order_acquire); });
    if (index + capacity > size()) entries.push_back(entry);  // Or it was being overwritten.
  }
  return entries;
}

[[gnu::flatten]] std::uint64_t CallLog::add(const Call& call, std::uint32_t way, Entry::Tokens tokens) {
  const std::int64_t now = coarse_microseconds();  // First, so that the entry is made in registers.
  history_ = (history_ + way + 1) * 0x9e3779b97f4a7c15;
  const Entry entry{.index = collectives_.size(),
                    .others_before = transfers_.size(),
                    .count = call.count,
                    .history = history_,
                    .microseconds = now,
                    .root = call.root,
                    .way = way,
                    .captures = captures_,
                    .collective = call.collective,
                    .type = call.type,
                    .op = call.op,
                    .tokens = tokens};
  collectives_.put(entry);
  return entry.index;
}

Entry CallLog::add(std::span<const Transfer> group) {
  const Entry first{.index = transfers_.size(),
                    .others_before = collectives_.size(),
                    .microseconds = coarse_microseconds(),
                    .way = static_cast<std::uint32_t>(transfers_.size()),
                    .kind = Entry::Kind::send};
  Entry entry = first;
  for (const Transfer& transfer : group) {
    if (transfer.bytes == 0) continue;  // It needs no partner.
    std::atomic<std::uint64_t>& earlier = counts_[2 * transfer.peer + (transfer.sends ? 1 : 0)];
    entry.count = transfer.bytes / size_of(transfer.type);
    entry.history = earlier.load(std::memory_order_relaxed);
    entry.root = transfer.peer;
    entry.kind = transfer.sends ? Entry::Kind::send : Entry::Kind::receive;
    entry.type = transfer.type;
    transfers_.put(entry);
    earlier.store(entry.history + 1, std::memory_order_relaxed);
    ++entry.index;
  }
  return first;
}

void CallLog::mark_as_captured(bool are_collectives, std::size_t count) {
  EntryRing& ring = are_collectives ? collectives_ : transfers_;
  for (Entry entry : ring.before(UINT64_MAX, count)) {
    entry.is_captured = true;
    if (are_collectives) entry.captures = captures_++;
    ring.put(entry);
  }
}

std::vector<Traffic> CallLog::traffic() const {
  std::vector<Traffic> found;
  for (std::size_t peer = 0; peer < counts_.size() / 2; ++peer) {
    const Traffic with_peer{peer, counts_[2 * peer + 1], counts_[2 * peer]};
    if (with_peer.is_any()) found.push_back(with_peer);
  }
  return found;
}

std::optional<Entry> CallLog::find(std::uint32_t mark) const {
  if (mark >> 31 == 0) return std::nullopt;
  constexpr std::uint64_t index_mask = (1U << 30) - 1;
  const bool is_transfer = (mark & 1) != 0;
  const EntryRing& ring = is_transfer ? transfers_ : collectives_;
  const std::uint64_t latest = ring.size() - 1;
  const std::uint64_t index = latest - ((latest - (mark >> 1)) & index_mask);
  const std::vector<Entry> held = ring.before(index + 1, 1);
  if (!held.empty()) return held.front();
  return Entry{.index = index,
               .way = static_cast<std::uint32_t>(index),
               .is_captured = true,
               .kind = is_transfer ? Entry::Kind::send : Entry::Kind::collective};
}

}  // namespace tutti::health
