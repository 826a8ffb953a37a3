#pragma once

#include "models/tuning/table.hpp"

namespace tutti::tuning {

struct ReadTable {
  Table table;
  std::vector<std::string> notes;  ///< What was left out and why, one line for each kind.
  bool has_calls = false;          ///< The file says which calls the table is for.
};

/// Whether it ends in .csv or .conf.
bool names_csv(std::string_view path);

/// Reads Tutti's YAML, or where `path` names one, the CSV of NVIDIA's example tuner. Throws InputError with
/// the file, the line and the cause.
ReadTable read_table(const std::string& path);
/// In the form that read_table() expects at `path`. Throws InputError where that form cannot hold the table.
std::string table_text(const Table& table, const std::string& path);

}  // namespace tutti::tuning
