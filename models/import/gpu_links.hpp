#pragma once

#include "models/import/catalog.hpp"

namespace tutti::import {

enum class LinkShape : std::uint8_t { none, switched, mesh, irregular };

/// How a node's GPUs are joined by NVLink or xGMI.
struct GpuLinks {
  LinkShape shape = LinkShape::none;
  int per_gpu = 0;  ///< On a switch or in a mesh.
  bool assumed = false;
};

/// Where the source is silent or vague about the links, first gives the node those that are usual for the model.
GpuLinks settle_gpu_links(Node& node, const GpuModel& model);

}  // namespace tutti::import
