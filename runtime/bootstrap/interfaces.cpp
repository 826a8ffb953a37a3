#include "runtime/bootstrap/interfaces.hpp"

#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "runtime/name_filter.hpp"

namespace tutti::meeting {
namespace {

std::vector<Interface> admitted(const std::vector<Interface>& running, std::string_view list) {
  const NameFilter filter(list);
  std::vector<Interface> best;
  std::vector<Interface> others;
  std::set<std::string> seen;
  for (const Interface& interface : running) {
    if (!filter.admits(interface.name)) continue;
    if (seen.insert(interface.name).second) {
      best.push_back(interface);
    } else if (interface.scope == 0) {
      others.push_back(interface);
    }
  }
  best.insert(best.end(), others.begin(), others.end());
  std::ranges::stable_partition(best, [](const Interface& interface) { return interface.scope == 0; });
  return best;
}

}  // namespace

std::vector<Interface> running_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw std::system_error(errno, std::generic_category(), "listing network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);

  std::vector<Interface> found;
  std::vector<Interface> ipv6;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_RUNNING) == 0) continue;
    Interface interface {
      entry->ifa_name, {}
    };
    auto& ip = interface.door.ip;
    if (entry->ifa_addr->sa_family == AF_INET) {
      ip[10] = ip[11] = 0xff;
      std::memcpy(&ip[12], &reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr, sizeof(in_addr));
      found.push_back(interface);
    } else if (entry->ifa_addr->sa_family == AF_INET6) {
      const auto* address = reinterpret_cast<const sockaddr_in6*>(entry->ifa_addr);
      std::memcpy(ip.data(), &address->sin6_addr, ip.size());
      interface.scope = address->sin6_scope_id;
      ipv6.push_back(interface);
    }
  }
  std::ranges::stable_sort(ipv6, {}, &Interface::scope);
  found.insert(found.end(), ipv6.begin(), ipv6.end());
  return found;
}

std::vector<Interface> choose_interfaces(const std::vector<Interface>& running, std::string_view list) {
  const std::vector<std::string_view> preferences = {"ib", "^docker,lo,virbr", "docker", "lo", "virbr"};
  for (const std::string_view candidates : list.empty() ? preferences : std::vector{list}) {
    if (auto chosen = admitted(running, candidates); !chosen.empty()) return chosen;
  }
  if (running.empty()) throw RuntimeError(ncclSystemError, "no network interface is up, not even lo");
  std::set<std::string> names;
  for (const Interface& interface : running) names.insert(interface.name);
  throw RuntimeError(ncclInvalidUsage, "NCCL_SOCKET_IFNAME={} admits none of the running interfaces: {}", list,
                     fmt::join(names, ", "));
}

}  // namespace tutti::meeting
