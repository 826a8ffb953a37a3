#pragma once

#include <memory>
#include <optional>

#include "runtime/backend.hpp"

// The memory that ncclMemAlloc gives on the host, which other processes can map.
namespace tutti {

/// Aligned to a page.
std::shared_ptr<void> allocate_on_host(Bytes bytes);
// These give 0 and nothing for other memory.
std::uint64_t identity_of_host_allocation(const void* buffer);
std::optional<SharedBuffer> share_host_allocation(const void* buffer, Bytes bytes);

}  // namespace tutti
