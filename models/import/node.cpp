#include "models/import/node.hpp"

#include <algorithm>

#include "models/error.hpp"

namespace tutti::import {

int Gpu::links() const {
  int total = switch_links + untraced_links;
  for (const auto& [peer, count] : peer_links) total += count;
  return total;
}

void Node::assume(const std::string& sentence) {
  if (std::ranges::find(assumptions, sentence) == assumptions.end()) assumptions.push_back(sentence);
}

void expect_within_limits(std::size_t gpus, std::size_t nics) {
  if (gpus > max_node_gpus) throw InputError("the node is past the limit of {} GPUs", max_node_gpus);
  if (nics > max_node_nics) throw InputError("the node is past the limit of {} NICs", max_node_nics);
}

std::string format_pci_id(unsigned vendor, unsigned device) {
  return vendor == 0 ? "" : fmt::format("{:04x}:{:04x}", vendor, device);
}

Bandwidth pcie_bandwidth(double gigatransfers, int lanes) {
  const double payload_share = gigatransfers < 8 ? 8.0 / 10 : gigatransfers < 64 ? 128.0 / 130 : 242.0 / 256;
  return {gigatransfers * 1e9 / 8 * lanes * payload_share};
}

std::optional<Bandwidth> slower(std::optional<Bandwidth> one, std::optional<Bandwidth> other) {
  return !one || (other && other->bytes_per_second < one->bytes_per_second) ? other : one;
}

}  // namespace tutti::import
