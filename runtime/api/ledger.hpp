#pragma once

#include <atomic>
#include <climits>
#include <map>
#include <mutex>
#include <optional>

#include "runtime/include/nccl.h"

namespace tutti {

/// Differs from the last two billion, so that a stale handle, or another communicator's, is recognised.
inline int next_handle() {
  constexpr unsigned batch = 256;  // For each thread, so that ranks do not fight over the counter.
  static std::atomic<unsigned> issued = 0;
  thread_local unsigned next = 0;
  if (next % batch == 0) next = issued.fetch_add(batch);
  return ncclNumOps + static_cast<int>(next++ % (INT_MAX - ncclNumOps));
}

/// What a program holds handles to. Any thread may use it.
template <class Key, class Value>
class Ledger {
 public:
  void add(Key key, Value value) {
    const std::lock_guard lock(mutex_);
    entries_.insert_or_assign(key, std::move(value));
  }
  [[nodiscard]] std::optional<Value> find(Key key) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(key);
    return entry == entries_.end() ? std::nullopt : std::optional(entry->second);
  }
  /// Gives the value back, since destroying it may take too long for the lock.
  std::optional<Value> remove(Key key) {
    const std::lock_guard lock(mutex_);
    auto entry = entries_.extract(key);
    return entry.empty() ? std::nullopt : std::optional(std::move(entry.mapped()));
  }

 private:
  std::mutex mutex_;
  std::map<Key, Value> entries_;
};

}  // namespace tutti
