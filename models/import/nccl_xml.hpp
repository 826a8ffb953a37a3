#pragma once

#include <string>

#include "models/import/node.hpp"

namespace tutti::import {

/// Reads NCCL's or RCCL's topology XML: a full dump, or a cloud's file of PCIe hints. `file` names it in errors.
Node read_nccl_xml(const std::string& text, const std::string& file);

}  // namespace tutti::import
