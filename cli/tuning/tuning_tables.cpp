#include "cli/tuning/tuning_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/number_text.hpp"
#include "cli/pages/axis.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

std::string rough_size(Bytes size) {
  return format_quantity(static_cast<double>(size), Unit::bytes);
}

TextTable::Row range_row(const tuning::Range& range) {
  std::vector<std::string> cells = {
      format_size(range.from), range.to == max_message_bytes ? "max" : format_size(range.to), range.choice.text(),
      range.at > 0 ? rough_size(range.at) : "", range.time ? microseconds(*range.time) : ""};
  for (const std::optional<tuning::Rival>& rival : {range.runner_up, range.usual}) {
    cells.push_back(rival ? rival->recipe.text() : "");
    cells.push_back(rival ? signed_percent(rival->ratio - 1) : "");
  }
  std::string& why = cells.emplace_back(range.reason);
  if (range.doubt) why += (why.empty() ? "" : why.ends_with('.') ? " " : ". ") + doubt_text(*range.doubt);
  return {cells};
}

void drop_empty_columns(TextTable& table) {
  for (auto column = std::ssize(table.headings) - 1; column >= 0; --column) {
    if (!std::ranges::all_of(table.rows, [&](const TextTable::Row& row) { return row.cells[column].empty(); }))
      continue;
    table.headings.erase(table.headings.begin() + column);
    for (TextTable::Row& row : table.rows) row.cells.erase(row.cells.begin() + column);
  }
}

}  // namespace

std::string doubt_text(const tuning::Doubt& doubt) {
  return fmt::format("Unstable: from {} to {}{}.", rough_size(doubt.least), rough_size(doubt.most),
                     doubt.cause.empty() ? "" : ", most of all with " + doubt.cause);
}

TextTable ranges_table(const tuning::TunedJob& job, const tuning::Section& section) {
  TextTable table{fmt::format("{}, {}", name_of(section.collective), job.shape.text()),
                  {{"from"},
                   {"to"},
                   {"choice", true},
                   {"at"},
                   {"time"},
                   {"runner-up", true},
                   {"margin"},
                   {"default", true},
                   {"gain"},
                   {"reason", true}}};
  for (const tuning::Range& range : section.ranges) table.rows.push_back(range_row(range));
  if (table.rows.empty()) {
    table.note = "All sizes are left to the library.";
  } else {
    drop_empty_columns(table);
  }
  return table;
}

}  // namespace tutti::cli
