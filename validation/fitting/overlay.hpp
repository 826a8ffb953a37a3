#pragma once

#include <map>

#include "validation/fitting/calibration.hpp"

// The topology files that calibration and validation write.
namespace tutti {

/// Extends `base`, a preset or a path, with `overrides`, the fitted values and their error on held-out points.
std::string overlay_yaml(const std::string& base, const std::vector<std::string>& overrides,
                         const Calibration& calibration);

/// Text by path, within topologies/fitted and topologies/validated.
using Files = std::map<std::string, std::string>;
Files fitted_files(const Calibration& calibration);
Files validated_files(std::span<const Scored> points, bool held_out);
void write_files(const std::string& folder, const Files& files);

}  // namespace tutti
