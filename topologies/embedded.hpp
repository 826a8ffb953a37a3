#pragma once

#include <span>
#include <string_view>

namespace tutti {

/// A YAML file of this folder, named by its path without the extension.
struct EmbeddedTopology {
  std::string_view name;
  std::string_view text;
};

std::span<const EmbeddedTopology> embedded_topologies();

}  // namespace tutti
