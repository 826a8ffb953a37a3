#pragma once

#include <cuda.h>

#include <functional>
#include <vector>

#include "runtime/cuda_support.hpp"

// The driver's virtual memory, which the runtime library does not offer.
namespace tutti {

/// Null where the driver lacks the function.
void* driver_function(const char* name);
void check_driver(CUresult result, const char* name);

template <class Function, class... Args>
CUresult call_driver(const char* name, Args... args) {
  const auto function = reinterpret_cast<Function*>(driver_function(name));
  return function == nullptr ? CUDA_ERROR_NOT_SUPPORTED : function(args...);
}

/// Calls a function of cuda.h without linking to it.
#define TUTTI_TRY_DRIVER(function, ...) call_driver<decltype(function)>(#function, __VA_ARGS__)
/// Likewise, and throws RuntimeError if it fails.
#define TUTTI_DRIVER(function, ...) check_driver(TUTTI_TRY_DRIVER(function, __VA_ARGS__), #function)

bool has_attribute(int device, CUdevice_attribute attribute);

inline Bytes round_up(Bytes bytes, Bytes unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Holds what one GPU has from the driver, and gives it back in the opposite order.
class DriverHoldings {
 public:
  using Handle = CUmemGenericAllocationHandle;

  /// All its memory can be shared through handles of `type`.
  DriverHoldings(int device, CUmemAllocationHandleType type) : device_(device), type_(type) {}
  DriverHoldings(const DriverHoldings&) = delete;
  DriverHoldings& operator=(const DriverHoldings&) = delete;
  ~DriverHoldings();

  /// Sizes must be multiples of it.
  [[nodiscard]] Bytes granularity() const;
  Handle allocate(Bytes bytes);
  /// `shared` points to a fabric handle, or is a descriptor.
  Handle import(const void* shared);
  Handle adopt(Handle handle);
  /// For this GPU to read and write.
  std::byte* map(Handle handle, Bytes bytes, Bytes alignment);
  void at_end(std::function<void()> release) { releases_.push_back(std::move(release)); }

 private:
  [[nodiscard]] CUmemAllocationProp properties() const;

  int device_;
  CUmemAllocationHandleType type_;
  std::vector<std::function<void()>> releases_;
};

void grant_access(std::byte* address, Bytes bytes, int device);
InboxHandle export_to_fabric(DriverHoldings::Handle handle);

}  // namespace tutti
