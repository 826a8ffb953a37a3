#pragma once

#include <fmt/core.h>

#include "cli/report.hpp"
#include "models/counted.hpp"

// The fields of a document, for the words, tables and pages that are made from it.
namespace tutti::cli {

inline std::string text_in(const Json& record, const char* key) {
  return record.at(key).get<std::string>();
}

inline double figure_in(const Json& record, const char* key) {
  return record.at(key).get<double>();
}

inline std::string rounded_in(const Json& record, const char* key, int decimals = 0) {
  return fmt::format("{:.{}f}", figure_in(record, key), decimals);
}

/// As in "42%".
inline std::string share_in(const Json& record, const char* key, double whole = 1) {
  return fmt::format("{:.0f}%", 100 * figure_in(record, key) / whole);
}

/// As in "8 GPUs".
inline std::string counted_in(const Json& record, const char* key, std::string_view noun) {
  return counted(record.at(key).get<int>(), noun);
}

}  // namespace tutti::cli
