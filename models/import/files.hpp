#pragma once

#include <string>

#include "models/import/node.hpp"

namespace tutti::import {

/// Reads NCCL's or RCCL's XML, or the text of `nvidia-smi topo -m`, whichever the file holds. Throws InputError.
Node read_node_file(const std::string& path);

}  // namespace tutti::import
