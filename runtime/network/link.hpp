#pragma once

#include <chrono>
#include <optional>

#include "runtime/network/messenger.hpp"
#include "runtime/network/proxy.hpp"

namespace tutti {

/// What all links of a proxy have in common.
struct LinkTerms {
  struct Fifo {
    Bytes signals;
    Bytes slots;
    std::uint32_t slot_bytes;
  };

  /// Throws if a FIFO lies outside the mailbox.
  explicit LinkTerms(const MailboxShape& shape);

  std::vector<Fifo> fifos;
  Bytes mailbox_bytes;  ///< Whole pages.
  int rank = 0;
  std::uint64_t secret = 0;
};

enum class Ending : std::uint8_t { none, orderly, aborted };

/// One peer's two mailboxes and how far they have been carried. All but `mailboxes` is for the proxy's thread.
///
/// A rank ends a link with a farewell that counts its messages, and the peer sends a receipt once as many have landed.
/// So both know that nothing is missing when the connection closes.
class ProxyLink {
 public:
  ProxyLink(const LinkTerms& terms, int peer, std::span<const std::byte> address);
  ProxyLink(const ProxyLink&) = delete;
  ProxyLink& operator=(const ProxyLink&) = delete;
  ~ProxyLink();

  [[nodiscard]] int peer() const { return peer_; }
  [[nodiscard]] kernels::Mailboxes mailboxes() const { return {memory_.data(), memory_.data() + terms_.mailbox_bytes}; }

  /// Sends what is new in the outgoing mailbox, and then any farewell. Says whether there was anything.
  bool forward(Messenger& messenger, Ending ending);
  [[nodiscard]] std::byte* place_for(const Envelope& envelope, std::size_t bytes) const;
  void landed(const Envelope& envelope, std::size_t bytes);
  void broke();

  [[nodiscard]] bool has_ended() const { return !connected_ || has_receipt_ || broken_since_; }
  [[nodiscard]] bool has_failed() const;

 private:
  struct Carried {
    std::uint32_t messages = 0;
    std::uint32_t consumed = 0;
  };

  bool forward_fifo(Messenger& messenger, std::size_t fifo);
  void connect(Messenger& messenger);
  void send(Messenger& messenger, Envelope envelope, std::span<const std::byte> bytes = {});
  [[nodiscard]] kernels::Signals& signals(std::byte* mailbox, std::size_t fifo) const;
  [[nodiscard]] std::byte* slot(std::byte* mailbox, std::size_t fifo, std::uint32_t index) const;
  [[nodiscard]] bool awaits_credit() const;

  const LinkTerms& terms_;
  int peer_;
  std::span<const std::byte> address_;
  std::vector<Carried> carried_;
  std::span<std::byte> memory_;
  std::uint64_t sent_ = 0;
  std::uint64_t taken_ = 0;
  std::optional<Envelope> peers_farewell_;
  std::optional<std::chrono::steady_clock::time_point> broken_since_;
  bool connected_ = false;
  bool said_farewell_ = false;
  bool gave_receipt_ = false;
  bool has_receipt_ = false;
};

}  // namespace tutti
