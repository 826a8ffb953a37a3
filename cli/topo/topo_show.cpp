#include "cli/topo/topo_show.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <set>
#include <sstream>

#include "cli/json_fields.hpp"
#include "cli/layer_rates.hpp"
#include "cli/report.hpp"
#include "models/counted.hpp"
#include "models/error.hpp"
#include "models/import/layers.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

using import::Layer;
using import::LayerSummary;

constexpr int max_dot_gpus = 256;
constexpr const char* projected_note = "Projected from announced figures; nobody has measured this hardware";

std::string ends_of(const Layer& layer) {
  if (layer.kind == LinkKind::memory) return "gpu";
  return fmt::format("{} - {}", name_of(layer.lower), name_of(layer.upper));
}

Json settings_behind(const Layer& layer, const Topology& topology) {
  Json settings = Json::array();
  for (const std::string& key : import::keys_behind(layer.kind)) {
    if (const Setting* setting = topology.settings.find(key)) {
      settings.push_back({{"key", key},
                          {"value", setting->text},
                          {"origin", setting->origin.empty() ? Json() : Json(setting->origin)}});
    }
  }
  return settings;
}

/// As in "450 GB/s (datasheet) x 82% (fitted)".
std::string origin_of(const Layer& layer, const Topology& topology) {
  std::vector<std::string> factors;
  for (const Json& setting : settings_behind(layer, topology)) {
    const bool is_ratio = text_in(setting, "key").ends_with("oversubscription");
    factors.push_back((is_ratio ? "oversubscription " : "") + text_in(setting, "value"));
    if (!setting["origin"].is_null()) factors.back() += " (" + text_in(setting, "origin") + ")";
  }
  return factors.empty() ? "-" : printable(fmt::format("{}", fmt::join(factors, " x ")));
}

/// Draws the layers as a tree that grows from the GPUs, with a line for each, however large the job.
class Picture {
 public:
  explicit Picture(const LayerSummary& summary) : summary_(summary) {
    for (const Layer& layer : summary.layers) {
      if (layer.kind != LinkKind::memory) undrawn_.push_back(&layer);
    }
  }

  void print() {
    fmt::print("{}\n", devices(DeviceKind::gpu));
    branch_from(DeviceKind::gpu, "");
  }

 private:
  [[nodiscard]] std::string devices(DeviceKind kind) const {
    const int count = summary_.devices.at(kind);
    if (kind == DeviceKind::leaf) return counted(count, "leaf switch");
    return counted(count, kind == DeviceKind::listed ? "listed device" : name_of(kind));
  }

  void branch_from(DeviceKind kind, const std::string& indent) {
    const auto touching = std::stable_partition(undrawn_.begin(), undrawn_.end(), [&](const Layer* layer) {
      return layer->lower != kind && layer->upper != kind;
    });
    const std::vector<const Layer*> branches(touching, undrawn_.end());
    undrawn_.erase(touching, undrawn_.end());
    for (const Layer* layer : branches) {
      const bool last = layer == branches.back();
      const DeviceKind far_end = layer->lower == kind ? layer->upper : layer->lower;
      const bool is_bottleneck = summary_.bottleneck && layer == &summary_.layers[*summary_.bottleneck];
      fmt::print("{}{}─ {} {} ── {}{}\n", indent, last ? "└" : "├", name_of(layer->kind),
                 layer->links == 0 ? "non-blocking" : fmt::format("{} x {} GB/s", layer->links, rates_of(*layer)),
                 far_end == kind ? "each other" : devices(far_end), is_bottleneck ? "  ◀ bottleneck" : "");
      branch_from(far_end, indent + (last ? "   " : "│  "));
    }
  }

  const LayerSummary& summary_;
  std::vector<const Layer*> undrawn_;
};

void print_table(const Fabric& fabric, const LayerSummary& summary) {
  const Topology& topology = fabric.topology();
  const Seat& last = fabric.seats().back();
  fmt::print("{}: {} in {}\n", printable(topology.name), counted(fabric.ranks(), "GPU"),
             counted(last.node + 1, "node"));
  if (!topology.description.empty()) fmt::print("{}\n", printable(topology.description));
  if (topology.projected) fmt::print("{}\n", projected_note);
  fmt::print("\n");
  Picture(summary).print();

  constexpr auto row = "{:<14} {:<28}{:>8} {:>13} {:>11}  {}\n";
  fmt::print("\n");
  fmt::print(row, "layer", "between", "links", "usable GB/s", "all-to-all", "origin");
  for (const Layer& layer : summary.layers) {
    fmt::print(row, name_of(layer.kind), ends_of(layer), layer.links == 0 ? "-" : std::to_string(layer.links),
               layer.links == 0 ? "non-blocking" : rates_of(layer),
               layer.all_to_all ? gigabytes(*layer.all_to_all) : "-", origin_of(layer, topology));
  }
  fmt::print("all-to-all: the GB/s that each GPU could send to all others if only that layer limited it\n");
  if (summary.sampled)
    fmt::print("It is averaged over a sample of the ranks, so collisions on single links do not show\n");
  if (!topology.node_types.empty()) fmt::print("The origins leave out those of node_types\n");
  if (!summary.bottleneck) return;
  const Layer& layer = summary.layers[*summary.bottleneck];
  fmt::print("\nBottleneck: {} ({}) holds each GPU to {} GB/s in an all-to-all, as on {}\n", name_of(layer.kind),
             ends_of(layer), gigabytes(*layer.all_to_all), printable(fabric.name_of_link(layer.tightest)));
}

Json layer_record(const Layer& layer, const Fabric& fabric) {
  const auto if_linked = [&](Bandwidth rate) { return layer.links > 0 ? Json(rate.gigabytes_per_second()) : Json(); };
  return {{"kind", name_of(layer.kind)},
          {"lower", name_of(layer.lower)},
          {"upper", name_of(layer.upper)},
          {"links", layer.links},
          {"slowest_GBps", if_linked(layer.slowest)},
          {"fastest_GBps", if_linked(layer.fastest)},
          {"all_to_all_GBps", layer.all_to_all ? Json(layer.all_to_all->gigabytes_per_second()) : Json()},
          {"tightest_link", layer.all_to_all ? Json(fabric.name_of_link(layer.tightest)) : Json()},
          {"settings", settings_behind(layer, fabric.topology())}};
}

Json document_of(const Fabric& fabric, const LayerSummary& summary) {
  Json devices = Json::object();
  for (const auto& [kind, count] : summary.devices) devices[std::string(name_of(kind))] = count;
  Json layers = Json::array();
  for (const Layer& layer : summary.layers) layers.push_back(layer_record(layer, fabric));
  return {{"schema", 1},
          {"topology", fabric.topology().name},
          {"projected", fabric.topology().projected},
          {"gpus", fabric.ranks()},
          {"nodes", fabric.seats().back().node + 1},
          {"devices", devices},
          {"layers", layers},
          {"sampled", summary.sampled},
          {"bottleneck", summary.bottleneck ? layers[*summary.bottleneck] : Json()}};
}

std::string dot_string(const std::string& text) {
  std::ostringstream stream;
  stream << std::quoted(printable(text));
  return stream.str();
}

void print_dot(const Fabric& fabric) {
  if (fabric.ranks() > max_dot_gpus) {
    throw InputError("--format dot draws at most {} GPUs, and the job has {}", max_dot_gpus, fabric.ranks());
  }
  const Topology& topology = fabric.topology();
  fmt::print("graph fabric {{\n  label={};\n  rankdir=BT;\n  node [shape=box];\n",
             dot_string(topology.projected ? topology.name + ". " + projected_note : topology.name));
  std::set<int> linked;
  for (const Link& link : fabric.links()) linked.insert(link.from);
  for (const int device : linked) {
    const int node = fabric.devices()[device].node;
    const std::string box = fmt::format("d{} [label={}];", device, dot_string(fabric.name_of_device(device)));
    fmt::print("  {}\n", node < 0 ? box : fmt::format("subgraph cluster_{} {{ label=\"\"; {} }}", node, box));
  }
  std::set<std::pair<int, int>> drawn;
  for (const Link& link : fabric.links()) {
    if (link.from == link.to || drawn.contains({link.to, link.from})) continue;
    drawn.emplace(link.from, link.to);
    fmt::print("  d{} -- d{} [label=\"{} GB/s\"];\n", link.from, link.to, gigabytes(link.capacity));
  }
  fmt::print("}}\n");
}

}  // namespace

void show_fabric(const Fabric& fabric, const std::string& format) {
  constexpr std::array<std::string_view, 3> formats = {"table", "json", "dot"};
  const std::string_view chosen = formats.at(find_name("format", format, formats));
  if (chosen == "dot") return print_dot(fabric);
  const LayerSummary summary = import::summarize_layers(fabric);
  if (chosen == "json") return print_json(document_of(fabric, summary));
  print_table(fabric, summary);
}

}  // namespace tutti::cli
