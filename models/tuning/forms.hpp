#pragma once

#include "models/tuning/files.hpp"

// The two forms of a table's file, between which files.hpp chooses.
namespace tutti::tuning {

inline constexpr int table_schema = 1;
inline constexpr Bytes max_table_bytes = Bytes{16} << 20;
inline constexpr int max_table_channels = 1024;
/// Of the NVLink domains, nodes or ranks that a table names.
inline constexpr int max_table_count = 1 << 24;

ReadTable read_yaml_table(const std::string& path);
std::string yaml_text(const Table& table);

ReadTable read_csv_table(const std::string& path);
std::string csv_text(const Table& table);

}  // namespace tutti::tuning
