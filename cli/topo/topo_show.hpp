#pragma once

#include <string>

#include "models/fabric.hpp"

namespace tutti::cli {

/// `format` is table, json or dot.
void show_fabric(const Fabric& fabric, const std::string& format);

}  // namespace tutti::cli
