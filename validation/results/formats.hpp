#pragma once

#include <optional>
#include <string_view>

#include "validation/results/collector.hpp"
#include "validation/results/fields.hpp"

// Each reader takes text whose lines end in LF. It throws the bare cause, having moved the collector to its line.
namespace tutti::results {

/// The table that nccl-tests, rccl-tests and `tutti bench` print, amid whatever else the job printed.
void read_log(std::string_view text, Collector& collector);

void read_json(const std::string& text, Collector& collector);

struct CsvStart {
  std::size_t offset = 0;
  int line = 1;
  char delimiter = ',';
};
std::optional<CsvStart> find_csv_header(std::string_view text);
void read_csv(std::string_view text, const CsvStart& start, Collector& collector);

}  // namespace tutti::results
