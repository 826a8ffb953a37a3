#pragma once

#include <optional>
#include <string>

#include "runtime/network/messenger.hpp"

namespace tutti {

/// The interfaces that NCCL_SOCKET_IFNAME admits, and `nic` if a message has passed through it. Warns if none does.
NetworkDevices usable_devices(const std::optional<std::string>& nic);

}  // namespace tutti
