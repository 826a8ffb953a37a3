// Allocation and registration. Peers map a window; a buffer that one rank registers is only checked and recorded.
#include <bit>

#include "runtime/api/gpu.hpp"
#include "runtime/api/group.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

using Registrations = Ledger<const void*, Registration>;

/// Never destroyed, since programs free memory while they exit.
auto& allocations() {
  static auto* const ledger = new Ledger<void*, std::shared_ptr<void>>;
  return *ledger;
}

/// An empty buffer gets a null handle.
void* record(Registrations& ledger, const void* buffer, Bytes bytes) {
  if (bytes == 0) return nullptr;
  if (buffer == nullptr || bytes > UINTPTR_MAX - std::bit_cast<std::uintptr_t>(buffer)) {
    throw RuntimeError(ncclInvalidArgument, "there is no buffer of {} bytes at {}", bytes, buffer);
  }
  void* handle = std::bit_cast<void*>(static_cast<std::uintptr_t>(next_handle()));
  ledger.add(handle, {bytes});
  log(Subsystem::reg, "registered {} bytes at {} as {}", bytes, buffer, handle);
  return handle;
}

kernels::Window forget(Registrations& ledger, const void* handle) {
  if (handle == nullptr) return kernels::no_window;
  const auto known = ledger.remove(handle);
  if (!known) throw RuntimeError(ncclInvalidUsage, "{} is not registered with this communicator", handle);
  log(Subsystem::reg, "deregistered the {} bytes of {}", known->bytes, handle);
  return known->window;
}

/// An empty window takes part too, since the other ranks' may not be.
void map_window(Handle& handle, const void* window, void* buffer, Bytes bytes) {
  const kernels::Window mapped = handle.formed().add_window(buffer, bytes);
  if (mapped == kernels::no_window) return;
  if (!handle.windows.find(window)) return handle.formed().remove_window(mapped);  // Its group deregistered it too.
  handle.windows.add(window, {bytes, mapped});
}

bool may_map_windows(Handle& handle) {
  const Handle::Stage stage = handle.stage();
  return stage == Handle::Stage::forming || (stage == Handle::Stage::working && handle.formed().maps_windows());
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t ncclMemAlloc(void** buffer, size_t bytes) {
  return guarded([&] {
    required(buffer, "the place for the buffer") = nullptr;
    if (bytes == 0) return;
    const std::shared_ptr<void> memory = allocate(choose_device(), bytes);
    allocations().add(memory.get(), memory);
    *buffer = memory.get();
  });
}
TUTTI_ALIAS(ncclMemAlloc);

ncclResult_t ncclMemFree(void* buffer) {
  return guarded([&] {
    if (buffer != nullptr && !allocations().remove(buffer)) {
      throw RuntimeError(ncclInvalidArgument, "{} is not from ncclMemAlloc, or is already freed", buffer);
    }
  });
}
TUTTI_ALIAS(ncclMemFree);

ncclResult_t ncclCommRegister(ncclComm_t comm, void* buffer, size_t bytes, void** handle) {
  return guarded([&] {
    required(handle, "the place for the handle") = nullptr;
    *handle = record(Handle::of(comm).registrations, buffer, bytes);
  });
}
TUTTI_ALIAS(ncclCommRegister);

ncclResult_t ncclCommDeregister(ncclComm_t comm, void* handle) {
  return guarded([&] { forget(Handle::of(comm).registrations, handle); });
}
TUTTI_ALIAS(ncclCommDeregister);

ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void* buffer, size_t bytes, ncclWindow_t* window, int flags) {
  const ncclResult_t result = grouped([&](Group& group) {
    required(window, "the place for the window") = nullptr;
    if ((flags & ~NCCL_WIN_COLL_SYMMETRIC) != 0) {
      throw RuntimeError(ncclInvalidArgument, "a window has no flags {:#x}", flags);
    }
    // NCCL takes a null buffer of any size for an empty window.
    if (buffer == nullptr) bytes = 0;
    Handle& handle = Handle::of(comm);
    *window = static_cast<ncclWindow_t>(record(handle.windows, buffer, bytes));
    if (may_map_windows(handle))
      group.add_job(handle, [&handle, made = *window, buffer, bytes] { map_window(handle, made, buffer, bytes); });
  });
  if (window != nullptr && result != ncclSuccess && result != ncclInProgress) *window = nullptr;
  return result;
}
TUTTI_ALIAS(ncclCommWindowRegister);

ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t window) {
  return guarded([&] {
    const auto handle = Handle::of(comm).shared_from_this();
    const kernels::Window mapped = forget(handle->windows, window);
    if (mapped != kernels::no_window) handle->formed().remove_window(mapped);
  });
}
TUTTI_ALIAS(ncclCommWindowDeregister);
