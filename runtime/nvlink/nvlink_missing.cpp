#include "runtime/error.hpp"
#include "runtime/nvlink/gpu_nvlink.hpp"

namespace tutti {

std::uint64_t clique_of(int /*device*/, const char* /*bus_id*/) {
  return 0;
}

std::unique_ptr<FabricMemory> allocate_fabric_memory(int /*device*/, Bytes /*bytes*/) {
  return nullptr;
}

std::unique_ptr<Memory> map_fabric_memory(int /*device*/, const InboxHandle& /*handle*/, Bytes /*bytes*/) {
  throw RuntimeError(ncclSystemError, "this build has no fabric handles");
}

std::unique_ptr<MulticastMember> make_gpu_multicast(int /*device*/, const MulticastShape& /*shape*/,
                                                    cudaStream_t /*stream*/, const Enqueue& /*enqueue*/) {
  return nullptr;
}

}  // namespace tutti
