#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/report.hpp"
#include "models/fabric.hpp"

namespace tutti::cli {

/// The places of the smallest, a middling and the largest of a system's results. The page breaks down those of them
/// that have an explanation.
std::vector<std::size_t> broken_down_rows(const Json& results);

/// One HTML document that loads nothing, of the `systems` in compare's JSON and the fabric of each. Results with
/// `tokens` are plotted against those.
std::string compare_page(const Json& systems, std::string_view type, std::span<const Fabric> fabrics);

}  // namespace tutti::cli
