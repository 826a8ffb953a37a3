#include "validation/checkup/machine.hpp"

#include <arpa/inet.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "runtime/bootstrap/interfaces.hpp"
#include "runtime/environment.hpp"
#include "runtime/shared_memory.hpp"

namespace tutti::checkup {
namespace {

namespace fs = std::filesystem;

/// Goes the way that a rank takes to a neighbour's memory.
std::string try_shared_memory() {
  try {
    const SharedFile file(page_bytes);
    *file.map(0, page_bytes)->address() = std::byte{1};
    const bool arrived = *SharedFile(file.name()).map(0, page_bytes)->address() == std::byte{1};
    return arrived ? "" : "a second mapping does not see what the first wrote";
  } catch (const RuntimeError& error) {
    return error.what();
  }
}

std::optional<Bytes> free_space(const fs::path& folder) {
  std::error_code missing;
  const fs::space_info space = fs::space(folder, missing);
  return missing ? std::nullopt : std::optional(space.available);
}

std::optional<Bytes> lock_limit() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> rights{};
  const bool is_exempt =
      syscall(SYS_capget, &header, rights.data()) == 0 && (rights[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
  rlimit limit{};
  if (is_exempt || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

std::vector<std::string> names_of(const std::vector<meeting::Interface>& interfaces) {
  std::vector<std::string> names;
  for (const meeting::Interface& interface : interfaces) {
    if (std::ranges::count(names, interface.name) == 0) names.push_back(interface.name);
  }
  return names;
}

std::string address_of(const meeting::Interface& interface) {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  const std::string text = inet_ntop(AF_INET6, interface.door.ip.data(), buffer.data(), buffer.size());
  constexpr std::string_view mapped_ipv4 = "::ffff:";
  return text.substr(text.starts_with(mapped_ipv4) ? mapped_ipv4.size() : 0);
}

InterfaceInventory find_interfaces() {
  InterfaceInventory found{.filter = std::string(environment_text("NCCL_SOCKET_IFNAME").value_or(""))};
  try {
    const std::vector<meeting::Interface> running = meeting::running_interfaces();
    found.running = names_of(running);
    const std::vector<meeting::Interface> admitted = meeting::choose_interfaces(running, found.filter);
    found.admitted = names_of(admitted);
    found.address = address_of(admitted.front());
  } catch (const std::runtime_error& error) {
    found.failure = error.what();
  }
  return found;
}

void survey_pci(const fs::path& root, Machine& machine) {
  RdmaInventory& rdma = machine.rdma;
  rdma.filter = environment_text("NCCL_IB_HCA").value_or("");
  try {
    const PciTree tree(root / "sys");
    machine.gpus_on_bus = tree.gpu_bus_ids().size();
    rdma.usable = tree.rdma_ports();
  } catch (const RuntimeError& error) {
    rdma.failure = error.what();
  }
  std::error_code missing;
  for (const auto& device : fs::directory_iterator(root / "sys/class/infiniband", missing)) {
    for (const auto& port : fs::directory_iterator(device.path() / "ports", missing)) {
      const std::string name = device.path().filename().string() + ":" + port.path().filename().string();
      if (std::ranges::count(rdma.usable, name, name_of_port) == 0) rdma.unused.push_back(name);
    }
  }
  std::ranges::sort(rdma.unused);
  rdma.has_device_files = fs::exists(root / "dev/infiniband", missing);
}

}  // namespace

Machine examine_machine(const fs::path& root) {
  Machine machine{.gpus = find_gpus(),
                  .shared_memory_failure = try_shared_memory(),
                  .free_in_dev_shm = free_space(root / "dev/shm"),
                  .lock_limit = lock_limit(),
                  .interfaces = find_interfaces(),
                  .ucx = find_ucx()};
  for (const char* module : {"amdgpu", "nvidia"}) {
    std::ifstream(root / "sys/module" / module / "version") >> machine.kernel_driver;
  }
  survey_pci(root, machine);
  return machine;
}

}  // namespace tutti::checkup
