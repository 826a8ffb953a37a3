#pragma once

#include <span>
#include <string>

#include "cli/report.hpp"
#include "models/fabric.hpp"

namespace tutti::cli {

/// One HTML document that loads nothing, of the `systems` in compare's JSON and the fabric of each. Results with
/// `tokens` are plotted against those, and results with `busiest_links` are broken down.
std::string compare_page(const Json& systems, std::string_view type, std::span<const Fabric> fabrics);

}  // namespace tutti::cli
