#pragma once

#include <map>
#include <mutex>

#include "runtime/backend.hpp"

namespace tutti {

/// Offers an inbox to the other ranks of this process, for as long as the listing lasts.
class LocalListing {
 public:
  explicit LocalListing(const std::shared_ptr<Inbox>& inbox) {
    const std::lock_guard lock(mutex);
    serial_ = ++last_serial;
    listed[serial_] = inbox;
  }
  LocalListing(const LocalListing&) = delete;
  LocalListing& operator=(const LocalListing&) = delete;
  ~LocalListing() {
    const std::lock_guard lock(mutex);
    listed.erase(serial_);
  }

  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  static std::shared_ptr<Inbox> find(std::uint64_t serial) {
    const std::lock_guard lock(mutex);
    const auto found = listed.find(serial);
    return found == listed.end() ? nullptr : found->second;
  }

 private:
  static inline std::mutex mutex;
  static inline std::uint64_t last_serial = 0;
  static inline std::map<std::uint64_t, std::shared_ptr<Inbox>> listed;
  std::uint64_t serial_ = 0;
};

}  // namespace tutti
