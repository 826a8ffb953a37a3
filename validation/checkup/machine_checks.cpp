#include "validation/checkup/machine_checks.hpp"

#include <algorithm>
#include <map>

#include "models/counted.hpp"
#include "validation/checkup/wording.hpp"

namespace tutti::checkup {
namespace {

/// What NCCL's manual gives a container.
constexpr Bytes dev_shm_for_nccl = Bytes{1} << 30;
/// A rank registers a mailbox for each peer.
constexpr Bytes lockable_for_rdma = Bytes{1} << 30;

std::string rounded_size(Bytes bytes) {
  const Bytes unit = Bytes{1} << (bytes >= Bytes{10} << 30 ? 30 : bytes >= 10 << 20 ? 20 : 0);
  return format_size(bytes / unit * unit);
}

/// As in "8 x NVIDIA H100".
std::string tally(const std::vector<std::string>& items) {
  std::map<std::string, int> counts;
  for (const std::string& item : items) ++counts[item];
  std::vector<std::string> parts;
  for (const auto& [item, count] : counts) parts.push_back(fmt::format("{} x {}", count, item));
  return parts.empty() ? "none" : listed(parts);
}

Check check_driver(const Machine& machine, std::optional<bool> needs_gpu) {
  const GpuInventory& gpus = machine.gpus;
  Check check{"driver", Status::ok, gpus.versions};
  if (!gpus.versions.empty() && !machine.kernel_driver.empty())
    check.text += ", kernel module " + machine.kernel_driver;
  check.gist = check.text.empty() ? "none" : check.text;
  if (gpus.failure.empty()) return check;

  check.status = needs_gpu.value_or(gpus.is_broken) ? Status::problem : Status::note;
  check.text += (check.text.empty() ? "" : "; ") + gpus.failure;
  if (check.status == Status::note) check.text += "; the host backend needs no GPU";
  if (gpus.is_broken) {
    check.advice = "Run nvidia-smi or rocm-smi. The driver must match its kernel module, and be as new as the runtime.";
  } else if (machine.gpus_on_bus > 0 || check.status == Status::problem) {
    check.advice = fmt::format(
        "The PCI bus has {}. To use one, install its driver, build with CUDA or HIP, pass it to the container "
        "(--gpus all), and check CUDA_VISIBLE_DEVICES.",
        counted(machine.gpus_on_bus, "GPU"));
  }
  return check;
}

Check check_devices(const GpuInventory& gpus) {
  std::vector<std::string> models;
  std::vector<std::string> bus_ids;
  for (const GpuInventory::Device& device : gpus.devices) {
    models.push_back(fmt::format("{} ({})", device.model, rounded_size(device.memory)));
    bus_ids.push_back(device.bus_id);
  }
  Check check{.topic = "devices", .text = "no GPU", .gist = tally(models)};
  if (!models.empty()) check.text = fmt::format("{} at {}", check.gist, listed(bus_ids));
  if (std::ranges::adjacent_find(models, std::not_equal_to()) != models.end()) {
    check.status = Status::note;
    check.advice = "The GPUs differ, and a collective runs at the pace of the slowest.";
  }
  return check;
}

Check check_peer_access(const GpuInventory& gpus) {
  const std::size_t count = gpus.devices.size();
  Check check{"peer access", Status::ok, "not needed with fewer than two GPUs"};
  if (count < 2) return check;
  const std::size_t pairs = count * (count - 1) / 2;
  check.gist = fmt::format("for {} of {}", pairs - gpus.without_peer_access.size(), counted(pairs, "pair"));
  check.text = check.gist;
  if (gpus.without_peer_access.empty()) return check;

  std::vector<std::string> lacking;
  for (const auto& [a, b] : gpus.without_peer_access) lacking.push_back(fmt::format("{}-{}", a, b));
  check.status = Status::note;
  check.text += fmt::format("; GPUs {} go through host memory", listed(lacking));
  check.advice = "If they should have it, look at nvidia-smi topo -p2p r, the fabric manager, the IOMMU and PCIe ACS.";
  return check;
}

Check check_shared_memory(const std::string& failure) {
  if (failure.empty()) return {"shared memory", Status::ok, "memfd works, so Tutti needs no /dev/shm"};
  return {"shared memory", Status::problem, failure,
          "Ranks of one host need memfd_create, and /proc mounted for their own PID namespace."};
}

Check check_dev_shm(std::optional<Bytes> free) {
  Check check{"/dev/shm", Status::ok, free ? rounded_size(*free) + " free" : "missing"};
  check.text += "; only NCCL and RCCL need it";
  if (free.value_or(0) >= dev_shm_for_nccl) return check;
  check.status = Status::note;
  check.advice = fmt::format("For them, give it {} (docker run --shm-size=1g).", format_size(dev_shm_for_nccl));
  return check;
}

Check check_lock_limit(const Machine& machine) {
  const std::string limit = machine.lock_limit ? rounded_size(*machine.lock_limit) : "unlimited";
  Check check{.topic = "memory lock", .text = limit, .gist = limit};
  if (machine.lock_limit.value_or(lockable_for_rdma) >= lockable_for_rdma) return check;
  if (machine.rdma.usable.empty()) {
    check.text += ", which only RDMA would outgrow";
    return check;
  }
  check.status = Status::problem;
  check.text += ", too little for RDMA to register its buffers";
  check.advice =
      "Lift it: ulimit -l unlimited, docker run --ulimit memlock=-1, or LimitMEMLOCK=infinity for the daemon that "
      "starts the job.";
  return check;
}

Check check_interfaces(const InterfaceInventory& interfaces) {
  if (!interfaces.failure.empty()) {
    return {"interfaces", Status::problem, interfaces.failure,
            "Set NCCL_SOCKET_IFNAME to a running interface that reaches the other hosts, or to lo for one host."};
  }
  const std::string& chosen = interfaces.admitted.front();
  const bool by_default = interfaces.filter.empty();
  Check check{.topic = "interfaces", .gist = chosen};
  check.text = fmt::format("{} selects {} ({}) out of {}",
                           by_default ? "the default" : "NCCL_SOCKET_IFNAME=" + interfaces.filter, chosen,
                           interfaces.address, listed(interfaces.running));
  if (chosen == "lo" || (by_default && (chosen.starts_with("docker") || chosen.starts_with("virbr")))) {
    check.advice = "It serves only jobs on this host.";
  } else if (interfaces.admitted.size() > 1) {
    check.advice = fmt::format(
        "It is the first of {}, and carries all TCP data. If it does not reach the other hosts, name one that does in "
        "NCCL_SOCKET_IFNAME.",
        listed(interfaces.admitted));
  }
  if (!check.advice.empty()) check.status = Status::note;
  return check;
}

Check check_rdma(const RdmaInventory& rdma) {
  if (!rdma.failure.empty()) {
    return {"RDMA", Status::problem, rdma.failure, "Correct or unset NCCL_IB_HCA or NCCL_TOPO_FILE."};
  }
  std::vector<std::string> names;
  std::vector<std::string> rates;
  for (const RdmaPort& port : rdma.usable) {
    names.push_back(name_of_port(port));
    rates.push_back(fmt::format("{:g} Gb/s", port.gigabits));
  }
  Check check{.topic = "RDMA", .gist = tally(rates)};
  check.text = names.empty() ? "no usable port, so hosts talk over TCP" : check.gist + " on " + listed(names);
  if (!rdma.unused.empty()) {
    check.status = Status::note;
    check.text += fmt::format("; down{}: {}", rdma.filter.empty() ? "" : " or not in NCCL_IB_HCA=" + rdma.filter,
                              listed(rdma.unused));
    check.advice = "If they should carry traffic, look at ibstat, the cables and the subnet manager.";
  }
  if (!names.empty() && !rdma.has_device_files) {
    check.status = Status::problem;
    check.text += "; /dev/infiniband is missing";
    check.advice = "Load ib_uverbs, and pass the folder to the container (docker run --device /dev/infiniband).";
  }
  return check;
}

Check check_ucx(const Machine& machine) {
  const UcxInventory& found = machine.ucx;
  if (found.version.empty()) return {"UCX", Status::note, found.failure, "A job on one host runs without it.", "none"};
  Check check{"UCX", Status::ok, found.version};
  check.text +=
      found.failure.empty() ? " with " + fmt::to_string(fmt::join(found.transports, ", ")) : "; " + found.failure;
  check.gist = check.text;
  const auto is_rdma = [](const std::string& name) {
    return name.starts_with("rc_") || name.starts_with("dc_") || name.starts_with("ud_") || name == "srd";
  };
  const bool has_rdma = std::ranges::any_of(found.transports, is_rdma);
  if (!has_rdma && std::ranges::count(found.transports, "tcp") == 0) {
    check.advice =
        "No transport reaches another host. Correct or unset UCX_TLS, UCX_NET_DEVICES and other UCX_ variables.";
  } else if (!has_rdma && !machine.rdma.usable.empty()) {
    check.advice =
        "No transport drives the RDMA ports. Install ibverbs-providers and a UCX with verbs, and check UCX_TLS.";
  }
  if (!check.advice.empty()) check.status = Status::problem;
  return check;
}

}  // namespace

std::vector<Check> checks_of(const Machine& machine, std::optional<bool> needs_gpu) {
  return {check_driver(machine, needs_gpu),
          check_devices(machine.gpus),
          check_peer_access(machine.gpus),
          check_shared_memory(machine.shared_memory_failure),
          check_dev_shm(machine.free_in_dev_shm),
          check_lock_limit(machine),
          check_interfaces(machine.interfaces),
          check_rdma(machine.rdma),
          check_ucx(machine)};
}

}  // namespace tutti::checkup
