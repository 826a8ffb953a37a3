#pragma once

#include <span>
#include <string>

#include "cli/plan/plan_words.hpp"
#include "models/fabric.hpp"

namespace tutti::cli {

/// One HTML document that loads nothing, from the document of a plan for serving or training. `fabrics` has one for
/// each of its systems. `library` is the one whose collectives were predicted, if not each system's own.
std::string plan_page(const Json& document, const PlanWords& words, std::span<const Fabric> fabrics,
                      std::optional<Library> library = {});

/// The page's frontiers, as an SVG document.
std::string frontier_picture(const Json& document);

}  // namespace tutti::cli
