#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/mailbox.hpp"
#include "models/units.hpp"

namespace tutti {

/// What the proxy carries: FIFOs of the Simple protocol. It is equal on all ranks.
struct MailboxShape {
  std::vector<kernels::FifoSet> sets;
  Bytes bytes;
};

/// A thread that makes what a rank writes to its outgoing mailboxes appear in its peers' incoming ones, over UCX.
/// `arrived` and `consumed` are read with acquire and written with release ordering.
class Proxy {
 public:
  /// `nic` is in the form of UCX_NET_DEVICES, and a missing port is port 1. Without one, TCP keeps to the interfaces
  /// that NCCL_SOCKET_IFNAME admits. Throws RuntimeError where UCX is missing.
  Proxy(const MailboxShape& shape, const std::optional<std::string>& nic);
  /// Never waits for peers.
  ~Proxy();

  [[nodiscard]] std::vector<std::byte> address() const;
  /// `addresses` is by rank, and empty for those that are reached in another way. Call it once.
  void start(int rank, std::vector<std::vector<std::byte>> addresses, std::uint64_t secret);

  /// Page-aligned host memory, zero at first and valid until destruction. For any thread, after `start`.
  kernels::Mailboxes mailboxes(int peer);
  /// Says that messages are about to be written. Without it they leave after a short sleep.
  void wake();
  /// A peer whose connection broke: at once if it owed anything, or else after a few seconds unless it had called
  /// `flush`. This rank itself if the proxy cannot go on. Lock-free.
  [[nodiscard]] std::optional<int> failed_peer() const;
  /// Ends all connections in order. Returns once each peer holds all that was written or is gone, or soon after
  /// `cancel`. If that is set already, peers count this rank as failed.
  void flush(const std::atomic<bool>& cancel);

 private:
  class Thread;
  std::unique_ptr<Thread> thread_;
};

}  // namespace tutti
