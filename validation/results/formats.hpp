#pragma once

#include <optional>
#include <string_view>

#include "validation/results/collector.hpp"
#include "validation/results/csv_table.hpp"
#include "validation/results/fields.hpp"

// Each reader takes text whose lines end in LF. It throws the bare cause, having moved the collector to its line.
namespace tutti::results {

/// The table that nccl-tests, rccl-tests and `tutti bench` print, amid whatever else the job printed.
void read_log(std::string text, Collector& collector);

void read_json(const std::string& text, Collector& collector);

std::optional<CsvTable> find_results_table(std::string_view text);
void read_csv(CsvTable table, Collector& collector);

}  // namespace tutti::results
