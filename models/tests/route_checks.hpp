#pragma once

#include <gmock/gmock.h>

#include "models/tests/preset_fabric.hpp"
#include "models/tests/refusal_of.hpp"

namespace tutti {

inline std::vector<LinkKind> kinds_on(const Fabric& fabric, int from, int to) {
  std::vector<LinkKind> kinds;
  for (const LinkId link : fabric.route(from, to).links) kinds.push_back(fabric.links()[link].kind);
  return kinds;
}

inline std::vector<std::string> names_on(const Fabric& fabric, const Route& route) {
  std::vector<std::string> names;
  for (const LinkId link : route.links) names.push_back(fabric.name_of_link(link));
  return names;
}

/// The capacity of one link of a route, in GB/s.
inline double rate_on(const Fabric& fabric, int from, int to, int hop) {
  return fabric.links()[fabric.route(from, to).links.at(hop)].capacity.gigabytes_per_second();
}

inline double microseconds(const Route& route) {
  return Microseconds(route.latency).count();
}

inline std::string refusal(const std::string& name, int gpus, const std::vector<std::string>& overrides = {}) {
  return refusal_of([&] { preset_fabric(name, gpus, overrides); });
}

}  // namespace tutti
