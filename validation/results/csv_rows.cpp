#include "validation/results/csv_rows.hpp"

#include <csv.h>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <memory>

#include "validation/results/fields.hpp"

namespace tutti::results {
namespace {

constexpr std::size_t max_columns = 16'384;  // A spreadsheet's own limit.

/// libcsv's callbacks only fill this, since no exception may pass through C.
struct PendingRow {
  Cells cells;
  bool is_ended = false;
};

void add_cell(void* text, std::size_t size, void* pending) {
  Cells& cells = static_cast<PendingRow*>(pending)->cells;
  if (cells.size() < max_columns) boost::trim(cells.emplace_back(static_cast<const char*>(text), size));
}

void end_row(int /*terminator*/, void* pending) {
  static_cast<PendingRow*>(pending)->is_ended = true;
}

}  // namespace

int visit_csv_rows(std::string_view text, char delimiter, const std::function<void(Cells& cells, int line)>& visit) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL | CSV_APPEND_NULL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  csv_set_blk_size(&parser, std::max<std::size_t>(128, text.size() / 16));  // Its buffer grows by adding, not doubling.

  PendingRow row;
  int first_line = 0;
  for (int line = 0; !text.empty(); ++line) {
    for (const std::string_view part : {take_line(text), std::string_view("\n")}) {
      csv_parse(&parser, part.data(), part.size(), add_cell, end_row, &row);
    }
    if (!row.is_ended) continue;
    if (!std::ranges::all_of(row.cells, &std::string::empty)) visit(row.cells, first_line);
    row.cells.clear();
    row.is_ended = false;
    first_line = line + 1;
    if (text.empty()) return -1;
  }
  return first_line;
}

}  // namespace tutti::results
