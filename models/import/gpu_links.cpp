#include "models/import/gpu_links.hpp"

#include <algorithm>

#include "models/error.hpp"

namespace tutti::import {
namespace {

void wire_as_usual(Node& node, Wiring wiring, int links, std::string_view reason) {
  const int gpus = static_cast<int>(node.gpus.size());
  for (int index = 0; index < gpus; ++index) {
    Gpu& gpu = node.gpus[index];
    gpu.untraced_links = 0;
    gpu.switch_links = wiring == Wiring::through_switch ? links : 0;
    gpu.peer_links.clear();
    for (int peer = 0; peer < gpus; ++peer) {
      if (peer != index && wiring == Wiring::mesh) gpu.peer_links[peer] = std::max(links / (gpus - 1), 1);
      if (peer == (index ^ 1) && wiring == Wiring::bridge) gpu.peer_links[peer] = links;
    }
  }
  const char* far_end = wiring == Wiring::through_switch ? "to an NVSwitch"
                        : wiring == Wiring::mesh         ? "divided among its peers"
                                                         : "over a bridge to its neighbour (0-1, 2-3 and so on)";
  node.assume(fmt::format("{}; each is given {} {}, as is usual for the model.", reason, links, far_end));
}

/// Returns whether it had anything to assume.
bool fill_in_links(Node& node, const GpuModel& model) {
  const int most = std::ranges::max_element(node.gpus, {}, &Gpu::links)->links();
  if (most > 0 && model.wiring == Wiring::none) {
    throw InputError("the GPUs have NVLink or xGMI links, which the model {} lacks; name another with --gpu",
                     model.name);
  }
  if (most > model.links) {
    node.assume(fmt::format("A GPU has {} links where {} has {}; all of them count.", most, model.name, model.links));
  }
  if (std::ranges::any_of(node.gpus, &Gpu::untraced_links)) {
    wire_as_usual(node, model.wiring, most, "The source does not say where the GPUs' links lead");
    return true;
  }
  if (std::ranges::all_of(node.gpus, &Gpu::links_known) || model.wiring == Wiring::none) return false;
  if (model.wiring == Wiring::bridge && most == 0) {  // Bridges are optional.
    node.assume("The source does not list the GPUs' links; they are taken to have no NVLink bridges.");
  } else {
    wire_as_usual(node, model.wiring, most > 0 ? most : model.links, "The source does not list every GPU's links");
  }
  return true;
}

/// Leaves each pair with the links that both ends report.
void match_ends(Node& node) {
  for (int index = 0; index < std::ssize(node.gpus); ++index) {
    for (auto& [peer, links] : node.gpus[index].peer_links) {
      int& back = node.gpus[peer].peer_links.try_emplace(index, links).first->second;
      if (back != links) node.assume("Two GPUs disagree about the links between them; the lower count is used.");
      links = back = std::min(links, back);
    }
  }
}

bool is_even_mesh(const Node& node) {
  constexpr std::size_t most_gpus = 64;
  const std::map<int, int>& first = node.gpus.front().peer_links;
  const auto is_like_the_first = [&](const auto& peer) { return peer.second == first.begin()->second; };
  return node.gpus.size() <= most_gpus && std::ranges::all_of(node.gpus, [&](const Gpu& gpu) {
           return gpu.peer_links.size() + 1 == node.gpus.size() &&
                  std::ranges::all_of(gpu.peer_links, is_like_the_first);
         });
}

}  // namespace

GpuLinks settle_gpu_links(Node& node, const GpuModel& model) {
  const bool assumed = fill_in_links(node, model);
  match_ends(node);
  if (std::ranges::none_of(node.gpus, &Gpu::links)) return {LinkShape::none, 0, assumed};
  if (std::ranges::all_of(node.gpus, &Gpu::switch_links)) {
    const int fewest = std::ranges::min_element(node.gpus, {}, &Gpu::switch_links)->switch_links;
    if (std::ranges::all_of(node.gpus, [&](const Gpu& gpu) { return gpu.links() == fewest; })) {
      return {LinkShape::switched, fewest, assumed};
    }
    node.assume(fmt::format("The GPUs' links differ; each is given {} to the NVSwitch, the fewest of any.", fewest));
    return {LinkShape::switched, fewest, true};
  }
  if (std::ranges::none_of(node.gpus, &Gpu::switch_links) && is_even_mesh(node)) {
    return {LinkShape::mesh, node.gpus.front().links(), assumed};
  }
  return {LinkShape::irregular, 0, assumed};
}

}  // namespace tutti::import
