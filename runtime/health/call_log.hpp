#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "runtime/request.hpp"

namespace tutti::health {

/// One call that a rank made. Collectives are counted apart from sends and receives, so that equal indexes mean the
/// same collective on every rank.
struct Entry {
  enum class Kind : std::uint8_t { collective, send, receive };
  /// Both count as an all-to-all of the most bytes that a rank may have.
  enum class Tokens : std::uint8_t { none, dispatch, combine };

  std::uint64_t index = 0;
  std::uint64_t others_before = 0;  ///< Transfers before a collective, or the reverse.
  std::uint64_t count = 0;
  std::uint64_t history = 0;  ///< A hash of the collectives so far; or the earlier transfers with this peer, this way.
  std::int64_t microseconds = 0;  ///< Since 1970.
  std::int32_t root = 0;          ///< Or the peer.
  std::uint32_t way = 0;       ///< A hash of a collective and how it runs; or the index that begins a transfer's group.
  std::uint16_t captures = 0;  ///< Collectives that went into graphs before it.
  bool is_captured = false;
  Kind kind = Kind::collective;
  Collective collective = Collective::all_reduce;
  DataType type = DataType::u8;
  ReduceOp op = ReduceOp::sum;
  Tokens tokens = Tokens::none;

  [[nodiscard]] Call call() const { return {collective, type, op, root, count}; }
  /// The log no longer holds it, and only its mark is known.
  [[nodiscard]] bool is_forgotten() const { return microseconds == 0; }
  [[nodiscard]] bool is_collective() const { return kind == Kind::collective; }
  [[nodiscard]] std::uint64_t place_among_all() const { return index + others_before; }
  /// What a kernel tells the host that it is waiting in.
  [[nodiscard]] std::uint32_t mark() const {
    return 1U << 31 | (is_collective() ? static_cast<std::uint32_t>(index) << 1 : way << 1 | 1);
  }
};

/// The sends to one peer and the receives from it, so far.
struct Traffic {
  std::uint64_t peer = 0;
  std::uint64_t sends = 0;
  std::uint64_t receives = 0;

  [[nodiscard]] bool is_any() const { return sends + receives > 0; }
};

/// The latest entries. One thread adds at a time, and any may read, without a lock.
class EntryRing {
 public:
  static constexpr std::uint64_t capacity = 2048;

  [[nodiscard]] std::uint64_t size() const { return size_.load(std::memory_order_acquire); }
  /// The next, or one that it holds.
  void put(const Entry& entry);
  /// Those that it still holds of the `most` before `end`.
  [[nodiscard]] std::vector<Entry> before(std::uint64_t end, std::uint64_t most) const;

 private:
  mutable std::array<Entry, capacity> slots_;  // Each field is accessed atomically.
  std::atomic<std::uint64_t> size_ = 0;
};

/// A rank's flight record.
class CallLog {
 public:
  explicit CallLog(int ranks) : counts_(2 * static_cast<std::size_t>(ranks)) {}

  /// Returns its index.
  std::uint64_t add(const Call& call, std::uint32_t way, Entry::Tokens tokens = Entry::Tokens::none);
  /// Returns the first.
  Entry add(std::span<const Transfer> group);
  /// Of the latest collectives, or transfers.
  void mark_as_captured(bool are_collectives, std::size_t count);

  [[nodiscard]] const EntryRing& collectives() const { return collectives_; }
  [[nodiscard]] const EntryRing& transfers() const { return transfers_; }
  [[nodiscard]] std::vector<Traffic> traffic() const;
  /// The collective with this mark, or the first transfer of the group. One that it no longer holds is in a graph.
  [[nodiscard]] std::optional<Entry> find(std::uint32_t mark) const;

 private:
  EntryRing collectives_;
  EntryRing transfers_;
  std::vector<std::atomic<std::uint64_t>> counts_;  // For each peer, receives and then sends.
  std::uint64_t history_ = 0;
  std::uint16_t captures_ = 0;
};

}  // namespace tutti::health
