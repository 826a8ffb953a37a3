#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "kernels/hop_launch.hpp"
#include "models/units.hpp"
#include "runtime/include/nccl.h"

namespace tutti {
namespace kernels {
struct TokenLaunch;
}

enum class BackendKind : std::uint8_t { host, cuda, hip };

struct DeviceInfo {
  BackendKind kind = BackendKind::host;
  std::array<char, 16> uuid{};
  int resident_blocks = 0;  ///< How many channels it can run at once, over all the ranks that share it.
  Bytes cache_bytes = 0;    ///< Likewise shared.
  std::array<char, 16> bus_id{};
  std::array<char, 64> product{};
  std::uint64_t clique = 0;  ///< Equal for GPUs that NVLink joins across hosts; otherwise 0.
};

/// What another process needs to map an inbox.
struct InboxHandle {
  std::array<std::byte, 64> bytes{};
  bool across_hosts = false;
};

/// A user's buffer, in an allocation that another process can map like an inbox.
struct SharedBuffer {
  InboxHandle allocation;
  Bytes allocation_bytes = 0;
  Bytes offset = 0;

  /// Nothing unless the allocation holds all of the buffer.
  template <class Handle>
  static std::optional<SharedBuffer> within(const std::byte* start, Bytes length, const void* buffer, Bytes bytes,
                                            const Handle& handle) {
    const Bytes offset = reinterpret_cast<std::uintptr_t>(buffer) - reinterpret_cast<std::uintptr_t>(start);
    if (offset >= length || bytes > length - offset) return std::nullopt;
    return SharedBuffer{handle(), length, offset};
  }
};

/// Memory that a rank's kernels can address, for as long as this lasts.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  [[nodiscard]] virtual std::byte* address() const = 0;
};

/// A rank's own memory, which its peers may write. It lasts until every rank of the process has let go of it.
class Inbox : public Memory {
 public:
  [[nodiscard]] virtual InboxHandle handle() const = 0;
  [[nodiscard]] virtual kernels::Status* status() const = 0;
  [[nodiscard]] virtual kernels::Status* status_for_kernels() const { return status(); }
  [[nodiscard]] virtual int device() const = 0;
};

class MulticastMember;
struct MulticastShape;

/// Where one rank's programs run, and the memory that they use. All but make_inbox() work during a graph's capture.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual DeviceInfo info() const = 0;
  /// Zeroed. With `across_hosts`, other hosts of the clique can map it, if the driver allows.
  virtual std::shared_ptr<Inbox> make_inbox(Bytes bytes, bool across_hosts) = 0;
  virtual std::unique_ptr<Memory> allocate(Bytes bytes) = 0;

  // These three throw RuntimeError where there is no such way.
  virtual void allow_access(const Inbox& inbox) = 0;
  virtual std::unique_ptr<Memory> map_inbox(const InboxHandle& handle, Bytes bytes) = 0;
  /// Whole pages of the host's memory, which must outlast the result.
  virtual std::unique_ptr<Memory> map_host(std::byte* address, Bytes bytes) = 0;

  /// Whether ranks of this process that can write this one's inbox can use the buffer too.
  [[nodiscard]] virtual bool peers_can_reach(const void* buffer) const = 0;
  /// Of the allocation that holds it, or 0 where that cannot be shared. Unlike an address, it is never used again.
  [[nodiscard]] virtual std::uint64_t identity_of(const void* buffer) const = 0;
  [[nodiscard]] virtual std::optional<SharedBuffer> share(const void* buffer, Bytes bytes) const = 0;

  /// Null where the device has no multicast.
  virtual std::unique_ptr<MulticastMember> make_multicast(const MulticastShape& shape) = 0;

  virtual void copy(void* to, const void* from, Bytes bytes) = 0;
  /// Whether a launch returns only once the call is over.
  [[nodiscard]] virtual bool launch_blocks() const = 0;
  struct Limits {
    std::uint32_t warp_width;
    std::uint32_t hop_calls;  ///< Of one launch.
    bool has_lone_hops;       ///< Not where a thread block is one thread.

    [[nodiscard]] std::uint32_t in_whole_warps(std::uint32_t threads) const {
      return (threads + warp_width - 1) / warp_width * warp_width;
    }
    [[nodiscard]] bool fit_a_lone_hop(std::uint32_t ranks, std::uint32_t part_units) const {
      return has_lone_hops && kernels::fits_a_lone_hop(ranks, part_units, warp_width);
    }
  };
  [[nodiscard]] virtual Limits limits() const = 0;
  // `vectors` is the most that one thread block moves at once.
  virtual void launch(const kernels::Launch& launch, std::uint64_t vectors, cudaStream_t stream) = 0;
  virtual void launch(const kernels::LineLaunch& launch, Protocol protocol, std::uint32_t blocks, std::uint64_t vectors,
                      cudaStream_t stream) = 0;
  virtual void launch(const kernels::HopGroup<kernels::max_hop_calls>& group, std::uint32_t blocks,
                      std::uint64_t vectors, cudaStream_t stream) = 0;
  virtual void launch(const kernels::LoneHop& hop, std::uint32_t blocks, cudaStream_t stream) = 0;
  virtual void launch(const kernels::Exchange<kernels::max_parcels>& exchange, std::uint32_t blocks,
                      cudaStream_t stream) = 0;
  virtual void launch(const kernels::TokenLaunch& launch, std::uint32_t blocks, cudaStream_t stream) = 0;
  /// Whether the latest launch went into a graph.
  [[nodiscard]] virtual bool is_capturing() const { return false; }
  /// One that waits for none of the program's.
  [[nodiscard]] virtual cudaStream_t own_stream() const { return nullptr; }
  /// Waits for all that was launched.
  virtual void drain() = 0;
};

std::unique_ptr<Backend> make_host_backend();
std::unique_ptr<Backend> make_cuda_backend(int device);
/// The calling thread's device, or -1 where there is no GPU to use.
int current_cuda_device();

}  // namespace tutti
