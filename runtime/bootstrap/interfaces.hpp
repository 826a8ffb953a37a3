#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/bootstrap/wire.hpp"

namespace tutti::meeting {

struct Interface {
  std::string name;
  Door door;                ///< Without a port.
  std::uint32_t scope = 0;  ///< Set for a link-local address.
};

/// One entry for each address of each interface that is running, IPv4 first.
std::vector<Interface> running_interfaces();

/// Those that `list` (NCCL_SOCKET_IFNAME) admits, or without one those that NCCL prefers. Every interface's best
/// address comes before any second one. Throws where none is left.
std::vector<Interface> choose_interfaces(const std::vector<Interface>& running, std::string_view list);

}  // namespace tutti::meeting
