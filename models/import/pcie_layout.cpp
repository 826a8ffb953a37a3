#include "models/import/pcie_layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace tutti::import {
namespace {

/// Greater is better.
auto fitness(const Gpu& gpu, const Nic& nic) {
  const auto shared_bridges = std::ranges::mismatch(gpu.slot.bridges, nic.slot.bridges).in1 - gpu.slot.bridges.begin();
  return std::tuple(nic.speed.value_or(Bandwidth{}).bytes_per_second, shared_bridges,
                    gpu.slot.socket == nic.slot.socket);
}

/// For each GPU, the NICs that are fastest and then nearest, which is how NCCL chooses.
std::vector<std::vector<int>> best_nics(const Node& node) {
  std::vector<std::vector<int>> best;
  for (const Gpu& gpu : node.gpus) {
    const auto fitness_for_gpu = [&](const Nic& nic) { return fitness(gpu, nic); };
    const auto highest = fitness(gpu, *std::ranges::max_element(node.nics, {}, fitness_for_gpu));
    best.emplace_back();
    for (int nic = 0; nic < std::ssize(node.nics); ++nic) {
      if (fitness(gpu, node.nics[nic]) == highest) best.back().push_back(nic);
    }
  }
  return best;
}

/// GPUs with the same choice of NICs divide them in order: neighbours share one, or each GPU takes several.
std::vector<std::vector<int>> divide_nics(const Node& node) {
  const std::vector<std::vector<int>> best = best_nics(node);
  std::vector<std::vector<int>> shares;
  for (auto choice = best.begin(); choice != best.end(); ++choice) {
    const auto rivals = std::ranges::count(best, *choice);
    const auto first = choice->begin() + std::count(best.begin(), choice, *choice) * std::ssize(*choice) / rivals;
    shares.emplace_back(first, first + std::max<std::ptrdiff_t>(std::ssize(*choice) / rivals, 1));
  }
  std::set<int> distinct;
  for (const std::vector<int>& share : shares) distinct.insert(share.begin(), share.end());
  constexpr std::size_t most_per_gpu = 8;
  const std::size_t each = shares.front().size();
  const bool even = each <= most_per_gpu && distinct.size() == each * shares.size() &&
                    std::ranges::all_of(shares, [&](const std::vector<int>& share) { return share.size() == each; });
  for (std::vector<int>& share : shares) share.resize(even ? each : 1);
  return shares;
}

void choose_nics(Node& node, PcieLayout& layout) {
  const std::vector<std::vector<int>> shares = divide_nics(node);
  std::map<int, int> number_of;
  for (const std::vector<int>& share : shares) {
    for (const int nic : share) {
      if (number_of.emplace(nic, layout.nics.size()).second) layout.nics.push_back(node.nics[nic]);
    }
    if (share.size() == 1) layout.nic_of_gpu.push_back(number_of[share.front()]);
  }
  std::vector<std::string> unused;
  for (int nic = 0; nic < std::ssize(node.nics); ++nic) {
    if (!number_of.contains(nic)) unused.push_back(node.nics[nic].name);
  }
  if (!unused.empty()) {
    node.assume(fmt::format("Each GPU uses its fastest, nearest NIC, which leaves out {}.", fmt::join(unused, ", ")));
  }

  // A topology puts a NIC beside the first GPU that uses it.
  for (const auto& [nic, number] : number_of) {
    const auto uses_nic = [nic = nic](const std::vector<int>& share) { return std::ranges::count(share, nic) > 0; };
    const Slot& gpu = node.gpus[std::ranges::find_if(shares, uses_nic) - shares.begin()].slot;
    const Slot& slot = node.nics[nic].slot;
    if (gpu.socket != slot.socket || (layout.switches > 0 && !gpu.shares_switch_with(slot))) {
      node.assume("A NIC that is not beside its GPU in the PCIe tree is moved there.");
    }
  }
}

/// Whether a GPU's outermost bridge is a switch that it shares, and not just a port or a part of its own card.
bool is_on_switch(const Node& node, const Gpu& gpu) {
  const auto is_beside = [&](const auto& device) { return gpu.slot.shares_switch_with(device.slot); };
  return std::ranges::count_if(node.gpus, is_beside) + std::ranges::count_if(node.nics, is_beside) > 1;
}

bool has_nested_switches(const Node& node) {
  std::map<int, int> gpus_below;
  for (const Gpu& gpu : node.gpus) {
    for (const int bridge : gpu.slot.bridges) ++gpus_below[bridge];
  }
  return std::ranges::any_of(node.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(gpu.slot.bridges, [&](int bridge) {
      return gpus_below[bridge] > 1 && gpus_below[bridge] < gpus_below[gpu.slot.bridges.front()];
    });
  });
}

int count_distinct(const std::vector<int>& labels) {
  return static_cast<int>(std::set(labels.begin(), labels.end()).size());
}

/// Whether the labels change just where those of `groups` even runs would.
bool is_even(const std::vector<int>& labels, int groups) {
  const auto run_of = [&](std::size_t index) { return index * groups / labels.size(); };
  for (std::size_t index = 1; index < labels.size(); ++index) {
    if ((labels[index] == labels[index - 1]) != (run_of(index) == run_of(index - 1))) return false;
  }
  return true;
}

}  // namespace

PcieLayout lay_out_pcie(Node& node) {
  std::vector<int> sockets;
  std::vector<int> switches;
  for (const Gpu& gpu : node.gpus) {
    sockets.push_back(gpu.slot.socket);
    switches.push_back(is_on_switch(node, gpu) ? gpu.slot.bridges.front() : -1 - static_cast<int>(switches.size()));
  }
  constexpr int most_sockets = 16;
  PcieLayout layout;
  layout.sockets = std::min(count_distinct(sockets), most_sockets);
  if (std::ranges::max(switches) >= 0) {
    layout.switches = count_distinct(switches);
    if (std::ranges::min(switches) < 0) node.assume("A GPU that is on no PCIe switch is given one of its own.");
  }
  if (!is_even(sockets, layout.sockets) ||
      (layout.switches > 0 && (!is_even(switches, layout.switches) || layout.switches % layout.sockets != 0))) {
    node.assume("The GPUs lie unevenly or out of order in the PCIe tree; they are spread over it evenly and in order.");
  }
  if (has_nested_switches(node)) node.assume("PCIe switches below another are merged into it.");
  if (!node.nics.empty()) choose_nics(node, layout);
  return layout;
}

}  // namespace tutti::import
