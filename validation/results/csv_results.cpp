#include <algorithm>
#include <array>

#include "validation/results/formats.hpp"
#include "validation/results/records.hpp"

namespace tutti::results {
namespace {

bool is_rccl_report(const CsvTable& table) {
  return table.has("numCycle");
}

bool is_number_column(std::string_view name) {
  return name == "bytes" || name == "size" || name.ends_with("time_us") || name == "time" ||
         name.starts_with("tokens") || name == "hidden";
}

void examine_header(CsvTable& table) {
  if (is_rccl_report(table)) {
    if (!table.has("nodes")) table.allow_untitled(2);  // Some versions of rccl-tests write them without a title.
    return;
  }
  const bool is_of_tokens = table.has("tokens_per_rank") || (table.has("tokens") && table.has("phase"));
  for (const char* name : {is_of_tokens ? "phase" : "collective", is_of_tokens ? "hidden" : "bytes", "time_us"}) {
    if (!table.has(name)) throw InputError("there is no column '{}'", name);
  }
}

void read_csv_records(CsvTable& table, Collector& collector) {
  const auto on_header = [&] { examine_header(table); };
  bool has_out_of_place = false;
  table.visit(on_header, [&] {
    table.learn_decimal_mark(is_rccl_report(table) ? "time" : "time_us");
    if (is_rccl_report(table) && table.text("inplace") == "0") has_out_of_place = true;
  });
  const Record record = [&](std::string_view name) {
    return is_number_column(name) ? table.number(name) : std::string(table.text(name));
  };
  table.visit(on_header, [&] {
    collector.move_to(table.line());
    is_rccl_report(table) ? read_rccl_record(record, has_out_of_place, collector) : read_record(record, collector);
  });
}

}  // namespace

std::optional<CsvTable> find_results_table(std::string_view text) {
  // Two known titles are enough, so that a missing column can be named.
  return CsvTable::find(text, [](const Cells& keys) {
    static constexpr std::array<std::string_view, 8> known = {"topology",   "nodes", "gpuspernode", "gpus",
                                                              "collective", "bytes", "timeus",      "numcycle"};
    return std::ranges::count_if(keys, [](const std::string& key) { return std::ranges::count(known, key) > 0; }) >= 2;
  });
}

void read_csv(CsvTable table, Collector& collector) {
  try {
    read_csv_records(table, collector);
  } catch (const InputError&) {
    collector.move_to(table.line());
    throw;
  }
}

}  // namespace tutti::results
