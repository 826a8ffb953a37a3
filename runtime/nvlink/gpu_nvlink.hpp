#pragma once

#include <functional>

#include "runtime/nvlink/multicast_member.hpp"

// What a GPU backend gets from NVLink beyond peer memory. With HIP, or CUDA before 12.5, it gets nothing.
namespace tutti {

/// GPU memory that other hosts of the clique can map.
class FabricMemory : public Memory {
 public:
  [[nodiscard]] virtual InboxHandle handle() const = 0;
  /// For another GPU of this process.
  virtual void allow_access(int device) const = 0;
};

/// For DeviceInfo::clique.
std::uint64_t clique_of(int device, const char* bus_id);
/// Null where the driver refuses, as it does without IMEX.
std::unique_ptr<FabricMemory> allocate_fabric_memory(int device, Bytes bytes);
std::unique_ptr<Memory> map_fabric_memory(int device, const InboxHandle& handle, Bytes bytes);

using Enqueue = std::function<void(const void* kernel, std::uint32_t blocks, std::uint32_t threads,
                                   const void* parameter, cudaStream_t stream)>;
/// Null where the GPU has no multicast. `stream` becomes its own_stream().
std::unique_ptr<MulticastMember> make_gpu_multicast(int device, const MulticastShape& shape, cudaStream_t stream,
                                                    const Enqueue& enqueue);

}  // namespace tutti
