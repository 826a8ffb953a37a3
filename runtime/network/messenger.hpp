#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tutti {

/// What travels ahead of a message's bytes.
struct Envelope {
  enum class Kind : std::uint32_t { data, credit, farewell, receipt };

  std::uint64_t secret = 0;
  std::int32_t from = 0;
  Kind kind = Kind::data;
  std::uint64_t fifo = 0;    ///< Counted through all sets.
  std::uint64_t value = 0;   ///< `arrived`, `consumed`, or in a farewell how many messages of data were sent,
  std::uint64_t taken = 0;   ///< and how many received.
  std::uint64_t aborts = 0;  ///< In a farewell: the rank may be leaving in the middle of a call.
};

/// Is called from within the Messenger's calls, and must not call back.
class Recipient {
 public:
  virtual ~Recipient() = default;
  /// Where the bytes are to go, or null to drop the message.
  virtual std::byte* place_for(const Envelope& envelope, std::size_t bytes) noexcept = 0;
  virtual void landed(const Envelope& envelope, std::size_t bytes) noexcept = 0;
  virtual void broke(int peer) noexcept = 0;
};

/// Reliable messages, which may overtake each other. For one thread at a time.
class Messenger {
 public:
  /// Never waits for peers.
  virtual ~Messenger() = default;
  [[nodiscard]] virtual std::vector<std::byte> address() const = 0;
  /// `memory` holds all bytes that go to or come from that peer, and outlives the Messenger.
  virtual void connect(int peer, std::span<const std::byte> address, std::span<std::byte> memory) = 0;
  /// `bytes` must stay as they are until they have landed.
  virtual void send(int peer, const Envelope& envelope, std::span<const std::byte> bytes) = 0;
  /// Whether anything happened.
  virtual bool progress() = 0;
};

struct NetworkDevices {
  std::string nics;        ///< RDMA ports, as in "mlx5_0:1,mlx5_1:1"
  std::string interfaces;  ///< For TCP, as in "eth0,eth1"
};

/// Whether the user has set UCX_<name>. UCX does not read NCCL's files, so only the environment counts.
inline bool user_sets_ucx(const std::string& name) {
  return std::getenv(("UCX_" + name).c_str()) != nullptr;
}

/// Throws RuntimeError where UCX is missing or can use none of the devices.
std::unique_ptr<Messenger> open_messenger(const NetworkDevices& devices, Recipient& recipient);

}  // namespace tutti
