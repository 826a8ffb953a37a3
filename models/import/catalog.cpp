#include "models/import/catalog.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "models/import/catalog_text.hpp"
#include "models/names.hpp"

namespace tutti::import {
namespace {

struct Catalog {
  std::vector<GpuModel> gpus;
  std::map<std::string, Bandwidth> nic_speeds;
};

GpuModel parse_gpu(const YAML::Node& entry) {
  GpuModel model{entry["name"].Scalar(),
                 entry["preset"].Scalar(),
                 entry["architecture"].Scalar(),
                 entry["pci_ids"].as<std::vector<std::string>>(),
                 parse_bandwidth(entry["memory"].Scalar()),
                 parse_bandwidth(entry["pcie"].Scalar()),
                 entry["c2c"].IsDefined()};
  if (entry["wiring"]) {
    const std::map<std::string, Wiring> wirings = {
        {"switch", Wiring::through_switch}, {"mesh", Wiring::mesh}, {"bridge", Wiring::bridge}};
    model.wiring = wirings.at(entry["wiring"].Scalar());
    model.links = entry["links"].as<int>();
    model.link = parse_bandwidth(entry["link"].Scalar());
  }
  return model;
}

const Catalog& catalog() {
  static const Catalog parsed = [] {
    const YAML::Node document = YAML::Load(catalog_text);
    Catalog result;
    for (const YAML::Node& entry : document["gpus"]) result.gpus.push_back(parse_gpu(entry));
    for (const auto& nic : document["nics"])
      result.nic_speeds[nic.first.Scalar()] = parse_bandwidth(nic.second.Scalar());
    return result;
  }();
  return parsed;
}

bool is_amd(const std::string& architecture, const std::string& pci_id) {
  return architecture.starts_with("gfx") || pci_id.starts_with("1002:");
}

}  // namespace

const GpuModel& gpu_model_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const GpuModel& model : catalog().gpus) names.emplace_back(model.name);
  return catalog().gpus[find_name("GPU", name, names)];
}

const GpuModel* identify(const Gpu& gpu) {
  for (const GpuModel& model : catalog().gpus) {
    if (std::ranges::find(model.pci_ids, gpu.pci_id) != model.pci_ids.end()) return &model;
  }
  return nullptr;
}

const GpuModel& likeliest_model(const Gpu& gpu) {
  const auto fit = [&](const GpuModel& model) {
    const double pcie_ratio = gpu.slot.link ? gpu.slot.link->bytes_per_second / model.pcie.bytes_per_second : 0;
    return std::tuple(is_amd(model.architecture, "") == is_amd(gpu.architecture, gpu.pci_id),
                      gpu.links() == 0 || model.links > 0, model.architecture == gpu.architecture, model.c2c == gpu.c2c,
                      model.links >= gpu.links(), gpu.links_known && model.links == gpu.links(),
                      std::abs(pcie_ratio - 1) < 0.05);
  };
  return *std::ranges::max_element(catalog().gpus, {}, fit);
}

int most_links_of_any_gpu() {
  return std::ranges::max_element(catalog().gpus, {}, &GpuModel::links)->links;
}

std::optional<Bandwidth> top_speed_of(const Nic& nic) {
  const auto entry = catalog().nic_speeds.find(nic.pci_id);
  return entry == catalog().nic_speeds.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace tutti::import
