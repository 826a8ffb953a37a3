#include "runtime/network/nearest_nic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "runtime/network/pci_tree.hpp"

namespace tutti {
namespace {

using Indices = std::vector<std::size_t>;

struct Nic {
  PciPlace place;
  double gigabits;
};

/// Those that share the most switches with the GPU, then its NUMA node, and of these the fastest.
Indices nearest_to(const PciPlace& gpu, const std::vector<Nic>& nics) {
  const auto nearness = [&](const Nic& nic) {
    const auto shared = std::ranges::mismatch(gpu.switches, nic.place.switches).in1 - gpu.switches.begin();
    return std::tuple(shared, gpu.numa_node >= 0 && gpu.numa_node == nic.place.numa_node, nic.gigabits);
  };
  const auto best = nearness(std::ranges::max(nics, {}, nearness));
  Indices nearest;
  for (std::size_t nic = 0; nic < nics.size(); ++nic) {
    if (nearness(nics[nic]) == best) nearest.push_back(nic);
  }
  return nearest;
}

/// Gives each rank the least used of its nearest NICs, and then deals out those that are left.
std::vector<Indices> share_out(const std::vector<Indices>& nearest, std::size_t nics) {
  Indices ranks(nearest.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, {}, [&](std::size_t rank) { return nearest[rank].size(); });
  std::vector<Indices> shares(nearest.size());
  std::vector<int> users(nics);
  for (std::size_t round = 0; round < nics; ++round) {
    for (const std::size_t rank : ranks) {
      const std::size_t nic = std::ranges::min(nearest[rank], {}, [&](std::size_t index) { return users[index]; });
      if (round > 0 && users[nic] > 0) continue;
      shares[rank].push_back(nic);
      ++users[nic];
    }
  }
  return shares;
}

}  // namespace

std::optional<std::string> nearest_nic(const std::string& gpu_bus_id,
                                       const std::vector<std::string>& bus_ids_of_local_ranks, int place_among_them,
                                       const std::filesystem::path& sysfs) {
  const PciTree tree(sysfs);
  const std::vector<RdmaPort> ports = tree.rdma_ports();
  if (ports.empty()) return std::nullopt;
  std::vector<Nic> nics;
  for (const RdmaPort& port : ports) nics.push_back({tree.place_of(port), port.gigabits});
  std::vector<std::string> gpus = bus_ids_of_local_ranks;
  gpus.at(place_among_them) = gpu_bus_id;
  std::vector<Indices> nearest;
  for (const std::string& gpu : gpus) nearest.push_back(nearest_to(tree.place_of(gpu), nics));

  const std::vector<Indices> shares = share_out(nearest, nics.size());
  std::vector<std::string> names;
  for (const std::size_t nic : shares[place_among_them]) {
    names.push_back(fmt::format("{}:{}", ports[nic].device, ports[nic].port));
  }
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace tutti
