#pragma once

#include <cstdint>

#include "models/import/node.hpp"

namespace tutti::import {

enum class Wiring : std::uint8_t { none, through_switch, mesh, bridge };

/// An entry of catalog.yaml.
struct GpuModel {
  std::string name;
  std::string preset;
  std::string architecture;
  std::vector<std::string> pci_ids;
  Bandwidth memory;
  Bandwidth pcie;
  bool c2c = false;
  Wiring wiring = Wiring::none;
  int links = 0;
  Bandwidth link = {};
};

/// Throws InputError, with the choices, for an unknown name.
const GpuModel& gpu_model_named(std::string_view name);
/// The model with the GPU's PCI id, or null.
const GpuModel* identify(const Gpu& gpu);
/// The model that best fits what is known of the GPU.
const GpuModel& likeliest_model(const Gpu& gpu);
int most_links_of_any_gpu();

std::optional<Bandwidth> top_speed_of(const Nic& nic);

}  // namespace tutti::import
