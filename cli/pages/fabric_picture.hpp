#pragma once

#include <string_view>

#include "cli/pages/html.hpp"
#include "models/fabric.hpp"

namespace tutti::cli {

/// An inline SVG of the fabric's devices and links, with their counts and rates. Of a large job it draws the first
/// GPUs of the first NVLink domains, and counts them all.
Html fabric_picture(const Fabric& fabric);

/// As in "NVLink" or "NIC".
std::string_view plain_name_of(LinkKind kind, const Fabric& fabric);

/// The CSS that a page with such pictures needs.
extern const std::string_view fabric_style;

}  // namespace tutti::cli
