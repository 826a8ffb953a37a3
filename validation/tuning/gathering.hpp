#pragma once

#include "models/tuning/table.hpp"

namespace tutti::tuning {

/// A shell script that times a table's choices and their runners-up, with nccl-tests, rccl-tests or `tutti bench`.
std::string gathering_script(const Table& table);

}  // namespace tutti::tuning
