#include "runtime/nvlink/cuda_driver.hpp"

#include <bit>

namespace tutti {

void* driver_function(const char* name) {
  constexpr unsigned version = 12010;  // The first with multicast. No function used here has changed since.
  void* function = nullptr;
  const cudaError_t result = cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault, nullptr);
  return result == cudaSuccess ? function : nullptr;
}

void check_driver(CUresult result, const char* name) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  TUTTI_TRY_DRIVER(cuGetErrorString, result, &text);
  throw RuntimeError(ncclUnhandledCudaError, "{}: {}", name, text == nullptr ? "unknown error" : text);
}

bool has_attribute(int device, CUdevice_attribute attribute) {
  CUdevice handle = 0;
  int value = 0;
  return TUTTI_TRY_DRIVER(cuDeviceGet, &handle, device) == CUDA_SUCCESS &&
         TUTTI_TRY_DRIVER(cuDeviceGetAttribute, &value, attribute, handle) == CUDA_SUCCESS && value != 0;
}

DriverHoldings::~DriverHoldings() {
  const OutsideCapture scope(device_);
  cudaSetDevice(device_);  // Unlike the runtime, the driver does not give a new thread a context.
  for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
}

CUmemAllocationProp DriverHoldings::properties() const {
  CUmemAllocationProp wanted{};
  wanted.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  wanted.requestedHandleTypes = type_;
  wanted.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  wanted.location.id = device_;
  return wanted;
}

Bytes DriverHoldings::granularity() const {
  const CUmemAllocationProp wanted = properties();
  std::size_t bytes = 0;
  TUTTI_DRIVER(cuMemGetAllocationGranularity, &bytes, &wanted, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  return bytes;
}

DriverHoldings::Handle DriverHoldings::adopt(Handle handle) {
  at_end([=] { TUTTI_TRY_DRIVER(cuMemRelease, handle); });
  return handle;
}

DriverHoldings::Handle DriverHoldings::allocate(Bytes bytes) {
  const CUmemAllocationProp wanted = properties();
  Handle handle = 0;
  TUTTI_DRIVER(cuMemCreate, &handle, bytes, &wanted, 0);
  return adopt(handle);
}

DriverHoldings::Handle DriverHoldings::import(const void* shared) {
  Handle handle = 0;
  TUTTI_DRIVER(cuMemImportFromShareableHandle, &handle, const_cast<void*>(shared), type_);
  return adopt(handle);
}

std::byte* DriverHoldings::map(Handle handle, Bytes bytes, Bytes alignment) {
  CUdeviceptr address = 0;
  TUTTI_DRIVER(cuMemAddressReserve, &address, bytes, alignment, 0, 0);
  at_end([=] { TUTTI_TRY_DRIVER(cuMemAddressFree, address, bytes); });
  TUTTI_DRIVER(cuMemMap, address, bytes, 0, handle, 0);
  at_end([=] { TUTTI_TRY_DRIVER(cuMemUnmap, address, bytes); });
  grant_access(std::bit_cast<std::byte*>(address), bytes, device_);
  return std::bit_cast<std::byte*>(address);
}

void grant_access(std::byte* address, Bytes bytes, int device) {
  CUmemAccessDesc access{};
  access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.location.id = device;
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  TUTTI_DRIVER(cuMemSetAccess, std::bit_cast<CUdeviceptr>(address), bytes, &access, 1);
}

InboxHandle export_to_fabric(DriverHoldings::Handle handle) {
  CUmemFabricHandle shared{};
  TUTTI_DRIVER(cuMemExportToShareableHandle, &shared, handle, CU_MEM_HANDLE_TYPE_FABRIC, 0);
  return {std::bit_cast<decltype(InboxHandle::bytes)>(shared), true};
}

}  // namespace tutti
