#pragma once

#include "validation/doctor/data.hpp"
#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

/// One rank's dump of PyTorch's flight recorder. It does not hold the rank, which is taken from the file's name.
void read_torch_dump(const Data::Value& dump, const std::string& path, Evidence& evidence);

}  // namespace tutti::doctor
