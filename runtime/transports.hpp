#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "runtime/inbox_layout.hpp"
#include "runtime/network/proxy.hpp"

namespace tutti {

/// How two ranks' mailboxes are joined, fastest first.
enum class Transport : std::uint8_t { peer_memory, host_memory, network };

/// A rank's inbox and its way to every other rank. Each pair gets the first transport that both allow and that
/// carries a few bytes. The network is connected on demand.
class Transports {
 public:
  /// All ranks make theirs together. The arguments must outlast it.
  Transports(Bootstrap& bootstrap, Backend& backend, const Roster& roster, const InboxLayout& layout);

  [[nodiscard]] const Inbox& inbox() const { return *inbox_; }
  [[nodiscard]] kernels::Site site_for(std::size_t fifo_set) const;
  /// Between any two ranks of the job, and between any two of one island.
  [[nodiscard]] Transport slowest() const { return slowest_; }
  [[nodiscard]] Transport slowest_in_island() const { return slowest_in_island_; }

  /// Of a peer whose memory is mapped.
  [[nodiscard]] const kernels::Mailboxes& mailboxes(int peer) const { return mailboxes_[peer]; }
  [[nodiscard]] bool uses_network(int peer) const {
    return proxy_ && (roster_.island_of(peer) != roster_.island_of(roster_.rank()) || !is_joined(roster_.rank(), peer));
  }

  /// How a peer finds an inbox.
  struct Card {
    std::uint64_t serial;
    InboxHandle handle;
  };
  /// Zeroed memory that the ranks of this one's island may be able to map.
  [[nodiscard]] std::shared_ptr<Inbox> make_inbox(Bytes bytes) const;
  [[nodiscard]] Card card_of(const Inbox& inbox, std::uint64_t serial) const;
  /// Throws RuntimeError where there is no way.
  [[nodiscard]] std::shared_ptr<Memory> reach(int peer, const Card& card, Bytes bytes) const;

  /// Before a kernel uses these peers' mailboxes. It never waits for them.
  void prepare(std::span<const int> peers) {
    if (!proxy_) return;
    for (const int peer : peers) {
      if (mailboxes_[peer].incoming == nullptr) connect_network(peer);
    }
    proxy_->wake();
  }
  [[nodiscard]] std::optional<int> failed_peer() const { return proxy_ ? proxy_->failed_peer() : std::nullopt; }
  /// Waits until peers have all that this rank's finished kernels sent.
  void flush(const std::atomic<bool>& cancel);

 private:
  using Pairs = std::function<bool(int, int)>;
  using Attempt = std::function<kernels::Mailboxes(int peer)>;

  [[nodiscard]] Bytes place_of(int rank) const;
  [[nodiscard]] bool is_joined(int a, int b) const;
  [[nodiscard]] bool any_pair(const Pairs& condition) const;
  void join_peer_memory();
  void join_host_memory();
  void join(Transport transport, const Pairs& wanted, const Attempt& attempt);
  void start_network();
  void connect_network(int peer);
  std::byte* keep(std::shared_ptr<Memory> memory);

  Bootstrap& bootstrap_;
  Backend& backend_;
  const Roster& roster_;
  const InboxLayout& layout_;
  std::vector<int> neighbours_;
  std::vector<std::vector<int>> islands_;
  std::shared_ptr<Inbox> inbox_;
  std::vector<kernels::Mailboxes> mailboxes_;
  std::vector<kernels::InboxHeader*> headers_;
  std::map<std::pair<int, int>, Transport> failed_;  // The last transport that failed a pair, the lower rank first.
  Transport tried_ = Transport::peer_memory;
  Transport slowest_ = Transport::peer_memory;
  Transport slowest_in_island_ = Transport::peer_memory;

  // Kernels' views of the host's memory go before it does.
  std::unique_ptr<Proxy> proxy_;
  std::vector<std::unique_ptr<Memory>> host_memory_;
  std::vector<std::shared_ptr<Memory>> mapped_;
};

}  // namespace tutti
