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
  explicit Allocation(Bytes length) : bytes(length), file(length), mapping(file.map(0, length)) {}

  Bytes bytes;
  SharedFile file;
  std::unique_ptr<Memory> mapping;
};

struct Allocations {
  std::mutex mutex;
  std::map<std::uintptr_t, std::unique_ptr<Allocation>, std::greater<>> by_address;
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
  auto allocation = std::make_unique<Allocation>(bytes);
  void* address = allocation->mapping->address();
  all.by_address[std::bit_cast<std::uintptr_t>(address)] = std::move(allocation);
  lock.unlock();
  return {address, [&all](void* start) {
            const std::lock_guard freeing(all.mutex);
            all.by_address.erase(std::bit_cast<std::uintptr_t>(start));
          }};
}

std::optional<SharedBuffer> share_host_allocation(const void* buffer, Bytes bytes) {
  Allocations& all = shared_allocations();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_address.lower_bound(std::bit_cast<std::uintptr_t>(buffer));
  if (found == all.by_address.end()) return std::nullopt;
  return SharedBuffer::within(found->second->mapping->address(), found->second->bytes, buffer, bytes,
                              [&] { return found->second->file.handle(); });
}

}  // namespace tutti
