#include "models/import/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/import/catalog.hpp"
#include "models/import/gpu_links.hpp"
#include "models/import/pcie_layout.hpp"
#include "models/topology_file.hpp"

namespace tutti::import {
namespace {

bool alike(Bandwidth one, Bandwidth other) {
  return std::abs(one.bytes_per_second / other.bytes_per_second - 1) < 0.002;
}

std::string in_bytes(Bandwidth rate) {
  return fmt::format("{:.4g} GB/s", rate.gigabytes_per_second());
}

std::string in_bits(Bandwidth rate) {
  return fmt::format("{:.4g} Gb/s", rate.gigabytes_per_second() * 8);
}

struct Identity {
  const GpuModel& model;
  bool guessed = false;
};

Identity identify_gpus(Node& node, const std::string& name) {
  if (!name.empty()) return {gpu_model_named(name)};
  const Gpu& gpu = *std::ranges::max_element(node.gpus, {}, &Gpu::links);
  if (std::ranges::any_of(node.gpus, [&](const Gpu& other) { return other.pci_id != gpu.pci_id; })) {
    node.assume(
        fmt::format("The GPUs are of several models; all are taken to be like GPU {}.", &gpu - node.gpus.data()));
  }
  if (const GpuModel* model = identify(gpu)) return {*model};
  const GpuModel& model = likeliest_model(gpu);
  const std::string reason = gpu.pci_id.empty() ? "The source does not name the GPUs' model"
                                                : "The GPU with PCI id " + gpu.pci_id + " is unknown";
  node.assume(fmt::format("{}; {} fits best. If that is wrong, name the model with --gpu.", reason, model.name));
  return {model, true};
}

bool has_efa(const PcieLayout& layout) {
  return !layout.nics.empty() && layout.nics.front().pci_id.starts_with("1d0f:efa");
}

class Drafter {
 public:
  Drafter(Node node, const std::string& gpu_name)
      : node_(std::move(node)),
        gpus_(identify_gpus(node_, gpu_name)),
        links_(settle_gpu_links(node_, gpus_.model)),
        layout_(lay_out_pcie(node_)),
        preset_(load_topology(gpus_.model.preset == "hgx-h100" && has_efa(layout_) ? "aws-p5" : gpus_.model.preset)) {}

  Draft draft(const std::string& source) {
    set("nodes", "1");
    add_counts();
    add_model();
    set_rate("gpu.memory_bandwidth", gpus_.model.memory, gpus_.guessed);
    add_gpu_links();
    add_pcie();
    if (layout_.sockets > 1) add_socket_link();
    add_network();
    node_.assume(fmt::format("Latencies, efficiencies and library costs are those of {}.", preset_.name));
    return {preset_.name, fmt::format("{} x {}, from {}", node_.gpus.size(), gpus_.model.name, source),
            std::move(entries_), std::move(node_.assumptions)};
  }

 private:
  void set(const std::string& path, const std::string& text) {
    const Setting* inherited = preset_.settings.find(path);
    if (inherited == nullptr || inherited->text != text) entries_.push_back({path, text});
  }

  /// An assumed rate is written even where the preset has it, so that its origin shows.
  void set_rate(const std::string& path, Bandwidth rate, bool assumed, std::string (*spell)(Bandwidth) = in_bytes) {
    const Setting* inherited = preset_.settings.find(path);
    if (!assumed && inherited != nullptr && alike(parse_bandwidth(inherited->text), rate)) return;
    entries_.push_back({path, spell(rate), assumed ? "assumed" : "datasheet"});
  }

  /// "h100-nvl" is a kind of h100. A model that was only guessed must not make a tuning table refuse the real one.
  void add_model() {
    const std::string model = gpus_.guessed ? "none" : cut(gpus_.model.name, "-").first;
    if (!preset_.device.model.starts_with(model)) set("gpu.model", model);
  }

  void add_counts() {
    set("node.gpus", std::to_string(node_.gpus.size()));
    set("node.nics", std::to_string(layout_.nics.size()));
    set("node.sockets", std::to_string(layout_.sockets));
    set("node.pcie_switches", std::to_string(layout_.switches));
    std::vector<std::string> nics;
    bool by_default = preset_.nic_of_gpu.empty();
    for (const int nic : layout_.nic_of_gpu) {
      by_default = by_default && nic == static_cast<int>(nics.size() * layout_.nics.size() / node_.gpus.size());
      nics.push_back(std::to_string(nic));
    }
    if (!by_default && !nics.empty()) entries_.push_back({"node.nic_of_gpu", nics});
  }

  void add_gpu_links() {
    if (links_.shape == LinkShape::none || links_.shape == LinkShape::irregular) {
      if (preset_.nvlink) set("nvlink", "none");
      if (links_.shape == LinkShape::irregular) list_links();
      return;
    }
    const bool mesh = links_.shape == LinkShape::mesh;
    if (mesh != (preset_.nvlink->kind == NvlinkKind::mesh)) set("nvlink.kind", mesh ? "mesh" : "switch");
    set_rate("nvlink.bandwidth", gpus_.model.link * links_.per_gpu, links_.assumed || gpus_.guessed);
    if (preset_.nodes_per_domain() == 1) return;
    if (mesh) return set("nvlink.nodes_per_domain", "1");
    node_.assume(fmt::format("One NVLink domain joins {} such nodes.", preset_.nodes_per_domain()));
  }

  /// A listed link has no efficiency of its own, so its rate is the usable one.
  void list_links() {
    const LinkSpec& usual = preset_.nvlink->link;
    std::vector<std::string> items;
    const auto list = [&](int gpu, const std::string& far_end, int links, Seconds latency) {
      items.push_back(fmt::format("gpu{} - {} at {} after {:.3g} us", gpu, far_end,
                                  in_bytes(gpus_.model.link * (links * usual.efficiency)),
                                  Microseconds(latency).count()));
    };
    for (int index = 0; index < std::ssize(node_.gpus); ++index) {
      const Gpu& gpu = node_.gpus[index];
      if (gpu.switch_links > 0) list(index, "nvswitch", gpu.switch_links, usual.latency / 2);
      for (const auto& [peer, links] : gpu.peer_links) {
        if (peer > index) list(index, fmt::format("gpu{}", peer), links, usual.latency);
      }
    }
    entries_.push_back({"links", items});
    node_.assume(fmt::format("The GPUs' links are irregular, so 'links' lists them, at {:.3g}% of {} for each.",
                             usual.efficiency * 100, in_bytes(gpus_.model.link)));
    node_.assume("'links' covers the first node; in a larger job, the GPUs of the others have only PCIe.");
  }

  void add_pcie() {
    std::vector<std::optional<Bandwidth>> links;
    if (gpus_.model.c2c) {
      node_.assume("The GPUs reach the host by C2C; a PCIe link like their NICs' stands in for it.");
      for (const Nic& nic : layout_.nics) links.push_back(nic.slot.link);
    } else {
      for (const Gpu& gpu : node_.gpus) links.push_back(gpu.slot.link);
    }
    std::optional<Bandwidth> slowest;
    for (const std::optional<Bandwidth>& link : links) slowest = slower(slowest, link);
    const Bandwidth rate = slowest.value_or(gpus_.model.pcie);
    const bool all_alike = std::ranges::all_of(links, [&](const auto& link) { return link && alike(*link, rate); });
    if (!slowest) {
      node_.assume(fmt::format("The source gives no PCIe rate; {} is the model's.", in_bytes(rate)));
    } else if (!all_alike) {
      node_.assume(
          fmt::format("The PCIe links differ or are not all given; each gets the slowest, {}.", in_bytes(rate)));
    }
    set_rate("pcie.bandwidth", rate, !slowest || !all_alike || gpus_.model.c2c);

    const auto has_other_uplink = [&](const Gpu& gpu) { return gpu.slot.uplink && !alike(*gpu.slot.uplink, rate); };
    if (const auto gpu = std::ranges::find_if(node_.gpus, has_other_uplink);
        layout_.switches > 0 && gpu != node_.gpus.end()) {
      node_.assume(
          fmt::format("A PCIe switch's uplink of {} gets the rate of a GPU's link.", in_bytes(*gpu->slot.uplink)));
    }
  }

  /// No source describes this link, and presets without a PCIe tree have none.
  void add_socket_link() {
    const bool inherited = preset_.settings.has_section("socket_link");
    const Topology lender = inherited ? preset_ : load_topology("pcie-rtxpro6000");
    node_.assume(fmt::format("The link between sockets is that of {}.", lender.name));
    if (inherited) return;
    for (const auto& [path, setting] : lender.settings.values()) {
      if (path.starts_with("socket_link.")) entries_.push_back({path, setting.text, "assumed"});
    }
  }

  /// Sets `assumed` unless the source states the rate.
  Bandwidth rate_of(const Nic& nic, bool& assumed) {
    const Bandwidth port = nic.speed.value_or(top_speed_of(nic).value_or(preset_.network->nic.bandwidth));
    if (!nic.speed) {
      node_.assume(fmt::format("The source gives no NIC speed; {} is {}.", in_bits(port),
                               top_speed_of(nic) ? "the card's top speed" : "that of " + preset_.name));
    }
    const bool throttled = nic.slot.link && nic.slot.link->bytes_per_second < port.bytes_per_second;
    if (throttled) node_.assume(fmt::format("A NIC of {} is held to the rate of its PCIe link.", in_bits(port)));
    assumed = assumed || !nic.speed || throttled;
    return throttled ? *nic.slot.link : port;
  }

  void add_network() {
    if (layout_.nics.empty()) {
      node_.assume("The source shows no NIC, so there is no network, and a job has one node.");
      return set("network", "none");
    }
    bool assumed = false;
    std::vector<Bandwidth> rates;
    for (const Nic& nic : layout_.nics) rates.push_back(rate_of(nic, assumed));
    const auto [slowest, fastest] = std::ranges::minmax(rates, {}, &Bandwidth::bytes_per_second);
    const bool all_alike = alike(slowest, fastest);
    if (!all_alike) node_.assume(fmt::format("The NICs differ; each gets the slowest rate, {}.", in_bits(slowest)));
    set_rate("nic.bandwidth", slowest, assumed || !all_alike, in_bits);
    if (has_efa(layout_)) {
      set("network.transport", "efa");
      if (preset_.network->reduces) set("network.reduces", "false");
    }
    node_.assume(fmt::format("The switches beyond the NICs are those of {}.", preset_.name));
  }

  Node node_;
  Identity gpus_;
  GpuLinks links_;
  PcieLayout layout_;
  Topology preset_;
  std::vector<Entry> entries_;
};

}  // namespace

Draft draft_topology(Node node, const std::string& source, const std::string& gpu_name) {
  return Drafter(std::move(node), gpu_name).draft(source);
}

}  // namespace tutti::import
