#pragma once

#include <string>

#include "models/import/node.hpp"

namespace tutti::import {

/// Reads NCCL's or RCCL's XML, or the text of `nvidia-smi topo -m`, whichever the file holds. Throws InputError.
Node read_node_file(const std::string& path);

/// Replaces the file in one step, so that a failure leaves the old one whole.
void replace_file(const std::string& path, const std::string& text);

}  // namespace tutti::import
