#pragma once

#include "validation/doctor/data.hpp"
#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

/// One rank's dump of PyTorch's flight recorder. It does not hold the rank, which is taken from the file's name.
void read_torch_dump(const Data::Value& dump, const std::string& path, Evidence& evidence);
/// After the last dump. A rank may not mention a group in which it has made no call, and Gloo lists no group's ranks.
void complete_torch_groups(Evidence& evidence);

}  // namespace tutti::doctor
