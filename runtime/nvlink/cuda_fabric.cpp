#include "runtime/log.hpp"
#include "runtime/nvlink/clique.hpp"
#include "runtime/nvlink/cuda_driver.hpp"
#include "runtime/nvlink/gpu_nvlink.hpp"

namespace tutti {
namespace {

class CudaFabricMemory final : public FabricMemory {
 public:
  /// Maps another process's memory, or without a handle makes its own.
  CudaFabricMemory(int device, Bytes bytes, const InboxHandle* theirs) : holdings_(device, CU_MEM_HANDLE_TYPE_FABRIC) {
    const Bytes unit = holdings_.granularity();
    bytes_ = round_up(bytes, unit);
    const auto memory = theirs == nullptr ? holdings_.allocate(bytes_) : holdings_.import(theirs->bytes.data());
    handle_ = theirs == nullptr ? export_to_fabric(memory) : *theirs;
    address_ = holdings_.map(memory, bytes_, unit);
  }

  [[nodiscard]] std::byte* address() const override { return address_; }
  [[nodiscard]] InboxHandle handle() const override { return handle_; }
  void allow_access(int device) const override { grant_access(address_, bytes_, device); }

 private:
  DriverHoldings holdings_;
  Bytes bytes_ = 0;
  InboxHandle handle_;
  std::byte* address_ = nullptr;
};

}  // namespace

std::uint64_t clique_of(int device, const char* bus_id) {
  if (has_attribute(device, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED)) return nvml_clique(bus_id);
  log(Subsystem::p2p, "GPU {} has no fabric handles", bus_id);
  return 0;
}

std::unique_ptr<FabricMemory> allocate_fabric_memory(int device, Bytes bytes) {
  try {
    return std::make_unique<CudaFabricMemory>(device, bytes, nullptr);
  } catch (const RuntimeError& error) {  // Peers on other hosts then fail to map the inbox, and warn.
    log(Subsystem::p2p, "GPU {} cannot share memory with other hosts: {}", device, error.what());
    return nullptr;
  }
}

std::unique_ptr<Memory> map_fabric_memory(int device, const InboxHandle& handle, Bytes bytes) {
  return std::make_unique<CudaFabricMemory>(device, bytes, &handle);
}

}  // namespace tutti
