#pragma once

#include <fmt/core.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

// A network namespace for each rank, joined by a bridge in another. All of them end with their processes.
namespace tutti::wiring {

inline bool run_ip(const std::string& commands) {
  std::FILE* ip = popen("PATH=$PATH:/usr/sbin:/sbin ip -batch -", "w");
  std::fputs(commands.c_str(), ip);
  return pclose(ip) == 0;
}

/// UCX finds interfaces through /sys, which must be mounted afresh to show a new namespace's.
inline bool leave_the_network() {
  return unshare(CLONE_NEWNET | CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
         mount("sysfs", "/sys", "sysfs", 0, nullptr) == 0;
}

/// Moves this process into a namespace with a bridge. Returns false where that, or a cable, is not to be had.
inline bool become_the_switch() {
  if (const uid_t user = geteuid(); unshare(CLONE_NEWNET) != 0) {
    const gid_t group = getegid();
    if (unshare(CLONE_NEWUSER) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << fmt::format("0 {} 1", user);
    std::ofstream("/proc/self/gid_map") << fmt::format("0 {} 1", group);
  }
  return leave_the_network() && run_ip("link add name switch up type bridge\nlink add name spare type veth\n");
}

/// For the switch, once that process has left the network.
inline std::string cable_to(int rank, pid_t process) {
  return fmt::format("link add name port{} master switch up type veth peer name eth0 netns {}\n", rank, process);
}

inline bool cut(int rank) {
  return run_ip(fmt::format("link set port{} nomaster\n", rank));
}

/// For a rank, once it has its cable.
inline bool bring_up(int rank) {
  if (!run_ip(fmt::format("address add 192.0.2.{}/24 dev eth0\nlink set eth0 up\nlink set lo up\n", rank + 1)))
    return false;
  const int probe = socket(AF_INET, SOCK_DGRAM, 0);
  ifreq request{{"eth0"}, {}};
  while (ioctl(probe, SIOCGIFFLAGS, &request) == 0 && (request.ifr_flags & IFF_RUNNING) == 0) usleep(5000);
  close(probe);
  return true;
}

}  // namespace tutti::wiring
