#include "runtime/host_allocations.hpp"

#include <bit>
#include <cstdlib>
#include <map>
#include <mutex>

#include "runtime/error.hpp"
#include "runtime/shared_memory.hpp"

namespace tutti {
namespace {

/// Each holds a descriptor, and the program needs some too.
constexpr std::size_t most_shared = 128;

struct Allocation {
  Allocation(std::uint64_t serial, Bytes length)
      : identity(serial), bytes(length), file(length), mapping(file.map(0, length)) {}

  std::uint64_t identity;
  Bytes bytes;
  SharedFile file;
  std::unique_ptr<Memory> mapping;
};

struct Allocations {
  std::mutex mutex;
  std::map<std::uintptr_t, std::unique_ptr<Allocation>, std::greater<>> by_address;
  std::uint64_t made = 0;

  /// The caller holds the mutex.
  const Allocation* holding(const void* buffer) const {
    const auto address = std::bit_cast<std::uintptr_t>(buffer);
    const auto found = by_address.lower_bound(address);
    return found == by_address.end() || address - found->first >= found->second->bytes ? nullptr : found->second.get();
  }
};

/// Never destroyed, since programs free memory while they exit.
Allocations& shared_allocations() {
  static auto* const all = new Allocations;
  return *all;
}

}  // namespace

std::shared_ptr<void> allocate_on_host(Bytes bytes) {
  // This also refuses more than the machine has, which a shared file would not.
  void* memory = nullptr;
  if (posix_memalign(&memory, NCCL_WIN_REQUIRED_ALIGNMENT, bytes) != 0) {
    throw RuntimeError(ncclSystemError, "cannot allocate {} bytes", bytes);
  }
  std::shared_ptr<void> ordinary(memory, std::free);

  Allocations& all = shared_allocations();
  std::unique_lock lock(all.mutex);
  if (bytes < page_bytes || all.by_address.size() == most_shared) return ordinary;
  std::unique_ptr<Allocation> allocation;
  try {
    allocation = std::make_unique<Allocation>(++all.made, bytes);
  } catch (const RuntimeError&) {  // The process is out of descriptors.
    return ordinary;
  }
  void* address = allocation->mapping->address();
  all.by_address[std::bit_cast<std::uintptr_t>(address)] = std::move(allocation);
  lock.unlock();
  return {address, [&all](void* start) {
            const std::lock_guard freeing(all.mutex);
            all.by_address.erase(std::bit_cast<std::uintptr_t>(start));
          }};
}

std::uint64_t identity_of_host_allocation(const void* buffer) {
  Allocations& all = shared_allocations();
  const std::lock_guard lock(all.mutex);
  const Allocation* found = all.holding(buffer);
  return found == nullptr ? 0 : found->identity;
}

std::optional<SharedBuffer> share_host_allocation(const void* buffer, Bytes bytes) {
  Allocations& all = shared_allocations();
  const std::lock_guard lock(all.mutex);
  const Allocation* found = all.holding(buffer);
  if (found == nullptr) return std::nullopt;
  return SharedBuffer::within(found->mapping->address(), found->bytes, buffer, bytes,
                              [&] { return found->file.handle(); });
}

}  // namespace tutti
