#pragma once

#include <span>
#include <string>

#include "cli/pages/chart.hpp"
#include "models/fabric.hpp"

// What the pages that compare systems share.
namespace tutti::cli {

/// A system's colour is that of its place among the page's.
Colour colour_of_system(std::size_t index);

/// A picture of each.
Html fabrics_section(std::span<const Fabric> fabrics);
/// The values of the topologies with their origins: the hardware's, the costs of `libraries`, and with `for_plan` all
/// that only plans read.
Html assumptions_section(std::span<const Fabric> fabrics, std::span<const std::string> libraries,
                         bool for_plan = false);

std::string systems_page(std::string_view title, const Html& body);

}  // namespace tutti::cli
