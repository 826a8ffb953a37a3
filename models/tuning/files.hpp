#pragma once

#include "models/tuning/table.hpp"

namespace tutti::tuning {

struct ReadTable {
  Table table;
  std::vector<std::string> notes;  ///< What was left out and why, one line for each kind.
};

/// Reads Tutti's YAML, or where `path` ends in .csv or .conf, the CSV of NVIDIA's example tuner. Throws InputError with
/// the file, the line and the cause.
ReadTable read_table(const std::string& path);
/// In the form that read_table() expects at `path`. Throws InputError where that form cannot hold the table.
std::string table_text(const Table& table, const std::string& path);

}  // namespace tutti::tuning
