#include "models/graph.hpp"

#include <array>

namespace tutti {

std::string_view name_of(DeviceKind kind) {
  constexpr std::array names = {"gpu",  "nvswitch", "nvlink spine", "pcie switch", "root complex", "nic",
                                "leaf", "spine",    "core",         "group",       "listed"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(LinkKind kind) {
  constexpr std::array names = {"memory",       "nvlink", "pcie",          "nic",         "uplink",
                                "spine_uplink", "global", "nvlink_uplink", "socket_link", "listed"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace tutti
