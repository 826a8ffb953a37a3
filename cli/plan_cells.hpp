#pragma once

#include <fmt/core.h>

#include "cli/report.hpp"

// The fields of a plan's document.
namespace tutti::cli {

inline std::string plan_text(const Json& record, const char* key) {
  return record.at(key).get<std::string>();
}

inline double plan_number(const Json& record, const char* key) {
  return record.at(key).get<double>();
}

inline std::string plan_cell(const Json& record, const char* key, int decimals = 0) {
  return fmt::format("{:.{}f}", plan_number(record, key), decimals);
}

}  // namespace tutti::cli
