#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/launch.hpp"
#include "models/units.hpp"
#include "runtime/include/nccl.h"

namespace tutti {

enum class BackendKind : std::uint8_t { host, cuda };

struct DeviceInfo {
  BackendKind kind = BackendKind::host;
  std::array<char, 16> uuid{};
  int resident_blocks = 0;  ///< How many channels it can run at once, over all the ranks that share it.
  Bytes cache_bytes = 0;    ///< Likewise shared.
};

/// What another process needs to map an inbox.
using InboxHandle = std::array<std::byte, 64>;

/// Memory that belongs to one rank and is written by all. It lasts until every local rank has let go of it.
class Inbox {
 public:
  Inbox() = default;
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  virtual ~Inbox() = default;

  [[nodiscard]] virtual std::byte* address() const = 0;
};

/// The inbox of a rank in this process, with its status beside it.
class OwnedInbox : public Inbox {
 public:
  [[nodiscard]] virtual InboxHandle handle() const = 0;
  [[nodiscard]] virtual kernels::Status* status() const = 0;
  [[nodiscard]] virtual int device() const = 0;
};

/// Where one rank's programs run, and the memory that they use.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual DeviceInfo info() const = 0;
  /// Zeroed.
  virtual std::shared_ptr<OwnedInbox> make_inbox(Bytes bytes) = 0;
  virtual void allow_access(const OwnedInbox& inbox) = 0;
  virtual std::shared_ptr<Inbox> map_inbox(const InboxHandle& handle, Bytes bytes) = 0;

  virtual void copy(void* to, const void* from, Bytes bytes) = 0;
  /// Whether launch() returns only once the call is over.
  [[nodiscard]] virtual bool launch_blocks() const = 0;
  /// `vectors` is the most that one wave of one channel moves.
  virtual void launch(const kernels::Launch& launch, DataType type, Protocol protocol, std::uint32_t vectors,
                      cudaStream_t stream) = 0;
  /// Waits for all that was launched.
  virtual void drain() = 0;
};

std::unique_ptr<Backend> make_host_backend();
std::unique_ptr<Backend> make_cuda_backend(int device);
/// The calling thread's device, or -1 where there is no GPU to use.
int current_cuda_device();

}  // namespace tutti
