#include "cli/pages/fabric_picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "cli/layer_rates.hpp"
#include "models/counted.hpp"

namespace tutti::cli {
namespace {

constexpr int most_gpus_drawn = 72;

// In pixels.
constexpr double picture_width = 1200;
constexpr double drawing_left = 132;
constexpr double drawing_right = 985;
constexpr double row_pitch = 46;
constexpr double box_height = 15;
constexpr double widest_box = 34;

// In the widths of a GPU.
constexpr double node_gap = 0.5;
constexpr double domain_gap = 0.7;
constexpr double ellipsis_width = 2.5;

struct Tier {
  DeviceKind kind;
  const char* noun;
  const char* colour;
  bool pooled = false;  ///< One bar stands for all, since a non-blocking tier has no links to draw.
};

/// From top to bottom: the network above the GPUs, and NVLink below.
constexpr std::array<Tier, 11> tiers = {{{DeviceKind::core, "core", "muted", true},
                                         {DeviceKind::spine, "spine group", "muted", true},
                                         {DeviceKind::group, "group", "muted", true},
                                         {DeviceKind::leaf, "leaf switch", "amber"},
                                         {DeviceKind::nic, "NIC", "amber"},
                                         {DeviceKind::root_complex, "CPU socket", "muted"},
                                         {DeviceKind::pcie_switch, "PCIe switch", "muted"},
                                         {DeviceKind::gpu, "GPU", "ink"},
                                         {DeviceKind::nvswitch, "NVSwitch", "green"},
                                         {DeviceKind::nvlink_spine, "NVLink spine", "green"},
                                         {DeviceKind::listed, "other device", "violet"}}};

struct Extent {
  double left = picture_width;
  double right = 0;

  [[nodiscard]] double middle() const { return (left + right) / 2; }
  void include(const Extent& other) { *this = {std::min(left, other.left), std::max(right, other.right)}; }
};

class FabricDrawing {
 public:
  explicit FabricDrawing(const Fabric& fabric) : fabric_(fabric), summary_(import::summarize_layers(fabric)) {
    for (const Tier& tier : tiers) {
      if (!summary_.devices.contains(tier.kind)) continue;
      row_y_[tier.kind] = height_ + box_height;
      height_ += row_pitch;
    }
    place_nodes();
    place_node_devices();
    place_switches();
  }

  [[nodiscard]] Html svg() const {
    return html(R"(<svg class="fabric" viewBox="0 0 {} {}" role="img" aria-label="The fabric of {}">{}{}{}{}</svg>)",
                picture_width, height_ + 4, fabric_.topology().name, node_frames(), wires(), boxes(), rates());
  }

 private:
  [[nodiscard]] const Device& device(int index) const { return fabric_.devices()[index]; }

  /// At least two domains show where there are two, so that the way between them does.
  void place_nodes() {
    std::map<int, std::map<int, std::set<int>>> domains;
    for (const Seat& seat : fabric_.seats()) {
      if (seat.domain <= most_gpus_drawn) domains[seat.domain][seat.node].insert(seat.gpu);
    }
    const auto& first = domains.begin()->second;
    const auto domain_gpus = static_cast<int>(first.size() * first.begin()->second.size());
    const int shown = std::min<int>(std::ssize(domains), std::max(2, most_gpus_drawn / domain_gpus));
    double x = 0;
    const auto add_ellipsis = [&] {
      ellipses_.push_back(x + ellipsis_width / 2);
      x += ellipsis_width;
    };
    for (int domain = 0; domain < shown; ++domain) {
      std::ptrdiff_t room = most_gpus_drawn / shown;
      Extent& span = domains_[domain] = {x, x};
      for (const auto& [node, gpus] : domains[domain]) {
        if (room < std::ssize(gpus) && x > span.left) {
          add_ellipsis();
          break;
        }
        room -= std::ssize(gpus);
        nodes_[node] = {x, x + static_cast<double>(gpus.size())};
        domain_of_node_[node] = domain;
        x = nodes_[node].right + node_gap;
      }
      span.right = x - node_gap;
      x += domain_gap;
    }
    if (shown < std::ssize(domains)) {
      add_ellipsis();
    } else {
      x -= node_gap + domain_gap;
    }
    to_pixels(x);
  }

  void to_pixels(double width) {
    const double scale = std::min((drawing_right - drawing_left) / width, 1.5 * widest_box);
    whole_ = {drawing_left, drawing_left + scale * width};
    for (double& x : ellipses_) x = drawing_left + scale * x;
    for (auto* extents : {&nodes_, &domains_}) {
      for (auto& [index, extent] : *extents) {
        extent = {drawing_left + scale * extent.left, drawing_left + scale * extent.right};
      }
    }
  }

  void spread(const std::set<int>& devices, const Extent& over, double widest) {
    const double pitch = (over.right - over.left) / static_cast<double>(devices.size());
    const double reach = std::min(0.4 * pitch, widest / 2);
    double middle = over.left + pitch / 2;
    for (const int index : devices) {
      boxes_[index] = {middle - reach, middle + reach};
      middle += pitch;
    }
  }

  void place_node_devices() {
    std::map<std::pair<int, DeviceKind>, std::set<int>> alike;
    for (int index = 0; index < std::ssize(fabric_.devices()); ++index) {
      if (nodes_.contains(device(index).node)) alike[{device(index).node, device(index).kind}].insert(index);
    }
    for (const auto& [place, devices] : alike) spread(devices, nodes_.at(place.first), widest_box);
  }

  /// Only those that a drawn device is plugged into.
  void place_switches() {
    std::map<DeviceKind, std::set<int>> alike;
    std::map<int, Extent> nvswitches;
    for (const Link& link : fabric_.links()) {
      const int node = device(link.from).node;
      if (!nodes_.contains(node) || device(link.to).node >= 0) continue;
      if (device(link.to).kind != DeviceKind::nvswitch) {
        alike[device(link.to).kind].insert(link.to);
        continue;
      }
      nvswitches[link.to].include(nodes_.at(node));
      last_nvswitch_[domain_of_node_.at(node)] = link.to;
    }
    for (const auto& [domain, index] : last_nvswitch_) nvswitches[index].right = domains_.at(domain).right;
    boxes_.merge(nvswitches);
    for (const auto& [kind, devices] : alike) spread(devices, whole_, 2 * widest_box);
  }

  [[nodiscard]] Html node_frames() const {
    double top = row_y_.at(DeviceKind::gpu);
    for (const auto& [index, box] : boxes_) {
      if (device(index).node >= 0) top = std::min(top, row_y_.at(device(index).kind));
    }
    Html frames;
    for (const auto& [node, extent] : nodes_) {
      frames += html(R"(<rect class="node" x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="3"/>)", extent.left - 1,
                     top - box_height + 3, extent.right - extent.left + 2,
                     row_y_.at(DeviceKind::gpu) - top + 2 * box_height - 6);
    }
    for (const double x : ellipses_) {
      frames += html("<text class=\"more\" x=\"{:.1f}\" y=\"{}\">\u22ef</text>", x, row_y_.at(DeviceKind::gpu) + 5);
    }
    return frames;
  }

  [[nodiscard]] bool is_bottleneck(LinkKind kind, DeviceKind a, DeviceKind b) const {
    if (!summary_.bottleneck) return false;
    const import::Layer& layer = summary_.layers[*summary_.bottleneck];
    return layer.kind == kind && std::minmax(layer.lower, layer.upper) == std::minmax(a, b);
  }

  [[nodiscard]] Html wires() const {
    std::map<bool, Html> paths;  // By whether they are the bottleneck.
    for (const Link& link : fabric_.links()) {
      if (link.from >= link.to || !boxes_.contains(link.from) || !boxes_.contains(link.to)) continue;
      const DeviceKind from = device(link.from).kind;
      const DeviceKind to = device(link.to).kind;
      double from_x = boxes_.at(link.from).middle();
      double to_x = boxes_.at(link.to).middle();
      if (from == DeviceKind::nvswitch) from_x = to_x;
      if (to == DeviceKind::nvswitch) to_x = from_x;
      const double edge = from == to ? 0 : std::copysign(box_height / 2, row_y_.at(to) - row_y_.at(from));
      const double sag = from == to ? std::min(row_pitch, 2 * box_height + std::abs(to_x - from_x) / 4) : 0;
      paths[is_bottleneck(link.kind, from, to)] +=
          html("M{:.1f} {}Q{:.1f} {:.1f} {:.1f} {}", from_x, row_y_.at(from) + edge, (from_x + to_x) / 2,
               (row_y_.at(from) + row_y_.at(to)) / 2 + sag, to_x, row_y_.at(to) - edge);
    }
    return html(R"(<path class="wire" d="{}"/><path class="wire tight" d="{}"/>{})", paths[false], paths[true],
                trunks());
  }

  /// From each switch to the bar that stands for the next tier.
  [[nodiscard]] Html trunks() const {
    Html trunks;
    for (const import::Layer& layer : summary_.layers) {
      const Tier& upper = *std::ranges::find(tiers, layer.upper, &Tier::kind);
      if (layer.lower == layer.upper || (!upper.pooled && upper.kind != DeviceKind::nvlink_spine)) continue;
      Html path;
      const auto rise_at = [&](double x) {
        path += html("M{:.1f} {}V{}", x, row_y_.at(layer.lower), row_y_.at(layer.upper));
      };
      for (const auto& [index, box] : boxes_) {
        if (device(index).kind == layer.lower) rise_at(box.middle());
      }
      if (path.markup.empty()) rise_at(whole_.middle());
      trunks += html(R"(<path class="wire trunk{}" d="{}"/>)",
                     is_bottleneck(layer.kind, layer.lower, layer.upper) ? " tight" : "", path);
    }
    return trunks;
  }

  [[nodiscard]] Html boxes() const {
    Html rows;
    for (const Tier& tier : tiers) {
      if (!row_y_.contains(tier.kind)) continue;
      const double y = row_y_.at(tier.kind);
      Html row;
      const auto add = [&](const Extent& box) {
        row += html(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2"/>)", box.left, y - box_height / 2,
                    box.right - box.left, box_height);
      };
      if (tier.pooled) add(whole_);
      for (const auto& [domain, span] : domains_) {
        if (tier.kind == DeviceKind::nvlink_spine) add(span);
      }
      for (const auto& [index, box] : boxes_) {
        if (device(index).kind == tier.kind) add(box);
      }
      rows += html(R"(<g class="{}">{}</g><text class="count" x="{}" y="{}">{}</text>)", tier.colour, row,
                   drawing_left - 12, y + 4, counted(summary_.devices.at(tier.kind), tier.noun));
    }
    return rows;
  }

  /// Each beside the gap that its links leave their lower end through.
  [[nodiscard]] Html rates() const {
    std::map<double, std::vector<const import::Layer*>> gaps;
    for (const import::Layer& layer : summary_.layers) {
      if (layer.kind == LinkKind::memory) continue;
      const double y = row_y_.at(layer.lower);
      gaps[y + (row_y_.at(layer.upper) < y ? -row_pitch : row_pitch) / 2].push_back(&layer);
    }
    Html labels;
    for (const auto& [middle, layers] : gaps) {
      double y = middle + 4 - box_height * static_cast<double>(layers.size() - 1) / 2;
      for (const import::Layer* layer : layers) {
        labels +=
            html(R"(<text class="{}" x="{:.1f}" y="{}">{}: {}</text>)",
                 is_bottleneck(layer->kind, layer->lower, layer->upper) ? "tight" : "", whole_.right + 12, y,
                 plain_name_of(layer->kind, fabric_), layer->links == 0 ? "non-blocking" : rates_of(*layer) + " GB/s");
        y += box_height;
      }
    }
    return labels;
  }

  const Fabric& fabric_;
  import::LayerSummary summary_;
  double height_ = 0;
  std::map<DeviceKind, double> row_y_;
  // Of what is drawn.
  Extent whole_;
  std::map<int, Extent> domains_;
  std::map<int, Extent> nodes_;
  std::map<int, Extent> boxes_;  // By device.
  std::map<int, int> domain_of_node_;
  std::map<int, int> last_nvswitch_;  // By domain.
  std::vector<double> ellipses_;
};

}  // namespace

const std::string_view fabric_style = R"(
.fabric { display: block; width: 100%; min-width: 860px; height: auto; }
.fabric rect { fill: currentColor; } .fabric .node { fill: var(--page); stroke: var(--rule); }
.fabric text { fill: var(--muted); font-size: 13px; }
.fabric .count { fill: var(--ink); text-anchor: end; } .fabric .more { text-anchor: middle; font-size: 18px; }
.fabric .wire { fill: none; stroke: var(--muted); stroke-opacity: .55; } .fabric .trunk { stroke-width: 4; }
.fabric .wire.tight { stroke: var(--red); } .fabric text.tight { fill: var(--red); font-weight: 600; }
)";

std::string_view plain_name_of(LinkKind kind, const Fabric& fabric) {
  if (kind == LinkKind::nvlink && fabric.topology().default_library() == Library::rccl) return "xGMI";
  constexpr std::array names = {"GPU memory",   "NVLink",      "PCIe",          "NIC",         "leaf uplink",
                                "spine uplink", "global link", "NVLink uplink", "socket link", "listed link"};
  return names.at(static_cast<std::size_t>(kind));
}

Html fabric_picture(const Fabric& fabric) {
  return FabricDrawing(fabric).svg();
}

}  // namespace tutti::cli
