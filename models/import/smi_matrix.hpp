#pragma once

#include <string>

#include "models/import/node.hpp"

namespace tutti::import {

/// Reads what `nvidia-smi topo -m` prints, amid any other text. `file` names it in errors.
Node read_smi_matrix(const std::string& text, const std::string& file);

}  // namespace tutti::import
