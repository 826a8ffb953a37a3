#include "sim/plan/serving_layouts.hpp"

#include <algorithm>
#include <tuple>

namespace tutti::serving {
namespace {

// Unless pinned. Wider ones only add latency.
constexpr int widest_tp = 16;
constexpr int widest_tp_beside_dp = 4;
constexpr int widest_stage = 128;

/// Powers of two, or the one that is pinned.
std::vector<int> ways_up_to(int most, const std::optional<int>& pinned) {
  if (pinned) return {*pinned};
  std::vector<int> ways;
  for (int way = 1; way <= most; way *= 2) ways.push_back(way);
  return ways;
}

std::vector<Layout> stages_of(const llm::Model& model, const Pins& pins, int gpus) {
  std::vector<Layout> stages;
  const bool is_ep_pinned = pins.ep > 1;
  for (const int tp : ways_up_to(widest_tp, pins.tp)) {
    if (model.attention.heads % tp != 0 || tp > gpus) continue;
    for (const int dp :
         ways_up_to(widest_stage / tp, is_ep_pinned && !pins.dp ? std::max(1, *pins.ep / tp) : pins.dp)) {
      if (dp > gpus / tp || (dp > 1 && tp > widest_tp_beside_dp && !pins.tp && !pins.dp)) continue;
      const int all = tp * dp;
      if (all > 1 && all <= model.experts.count && pins.ep.value_or(all) == all) stages.push_back({tp, dp, all});
      if (dp == 1 && !is_ep_pinned) stages.push_back({tp});
    }
  }
  return stages;
}

}  // namespace

std::vector<Layout> layouts_of(const llm::Model& model, const Topology& topology, const Pins& pins, int gpus,
                               const std::function<bool(const Layout&)>& fits) {
  std::vector<Layout> layouts;
  const std::vector<Layout> stages = stages_of(model, pins, gpus);
  int widest_in_node = 1;
  for (const Layout& stage : stages) {
    if (stage.gpus() <= topology.gpus_per_node) widest_in_node = std::max(widest_in_node, stage.gpus());
  }
  for (Layout layout : stages) {
    const int most_stages = std::min(model.layers, gpus / layout.stage_gpus());
    layout.pp = pins.pp.value_or(1);
    if (layout.pp > most_stages) continue;
    layouts.push_back(layout);
    if (pins.pp || fits(layout) || (layout.gpus() != widest_in_node && !pins.any())) continue;
    // The shortest pipeline that fits may have little room for caches, so one more is tried. If none fits, the
    // longest shows by how much.
    while (layout.pp < most_stages && !fits(layout)) ++layout.pp;
    if (layout.pp > 1) layouts.push_back(layout);
    if (++layout.pp <= most_stages) layouts.push_back(layout);
  }
  const int domain = topology.gpus_per_domain();
  std::ranges::stable_sort(
      layouts, {}, [&](const Layout& layout) { return std::tuple(layout.gpus(), layout.dp, layout.tp > domain); });
  return layouts;
}

}  // namespace tutti::serving
