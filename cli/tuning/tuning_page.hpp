#pragma once

#include <string>

#include "models/tuning/table.hpp"

namespace tutti::cli {

/// One HTML document that loads nothing: for each job and collective, its ranges and the curves behind them.
std::string tuning_page(const tuning::Table& table);

}  // namespace tutti::cli
