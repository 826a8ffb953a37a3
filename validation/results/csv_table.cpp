#include "validation/results/csv_table.hpp"

#include <algorithm>
#include <array>

#include "models/error.hpp"
#include "validation/results/fields.hpp"

namespace tutti::results {
namespace {

Cells keys_of(const Cells& titles) {
  Cells keys;
  for (const std::string& title : titles)
    keys.push_back(key_of(replaced(replaced(title, "\u00b5", "u"), "\u03bc", "u")));
  return keys;
}

bool is_comment(const Cells& cells) {
  constexpr auto spreadsheet_errors =
      std::to_array<std::string_view>({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
  return cells.front().starts_with('#') && std::ranges::count(spreadsheet_errors, cells.front()) == 0;
}

/// Whether `text` is a whole number in groups of three, as "1,048,576" is for ','.
bool is_grouped(std::string_view text, char separator) {
  const std::size_t first = text.find(separator);
  if (first == 0 || first > 3 || text.front() == '0' || (text.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_between_groups = i >= first && (i - first) % 4 == 0;
    if (is_between_groups ? text[i] != separator : !is_integer(text.substr(i, 1))) return false;
  }
  return true;
}

/// The decimal mark that this number shows beyond doubt: "371,7" does, and "1,234" does not.
std::optional<char> decimal_mark_of(std::string_view number) {
  const std::size_t at = number.find_last_of(".,");
  return at == std::string_view::npos || is_grouped(number, number[at]) ? std::nullopt : std::optional(number[at]);
}

}  // namespace

std::optional<CsvTable> CsvTable::find(std::string_view text, HeaderTest is_header) {
  constexpr int max_title_lines = 100;
  for (int line = 1; line <= max_title_lines && !text.empty(); ++line) {
    const std::string_view from_here = text;
    const std::string_view candidate = take_line(text).substr(0, 64 << 10);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      bool found = false;
      visit_csv_rows(candidate, delimiter,
                     [&](const Cells& cells, int /*line*/) { found = is_header(keys_of(cells)); });
      if (found) return CsvTable(from_here, line, delimiter, is_header);
    }
  }
  return std::nullopt;
}

void CsvTable::visit(const std::function<void()>& on_header, const std::function<void()>& on_row) {
  const int open_quote = visit_csv_rows(text_, delimiter_, [&](Cells& cells, int line) {
    line_ = first_line_ + line;
    if (const Cells keys = keys_of(cells); is_header_(keys)) {
      take_header(cells, keys);
      on_header();
    } else if (!is_comment(cells)) {
      take_row(cells);
      on_row();
    }
  });
  if (open_quote < 0) return;
  line_ = first_line_ + open_quote;
  throw InputError("a quote in this row is never closed");
}

void CsvTable::take_header(const Cells& titles, const Cells& keys) {
  columns_.clear();
  untitled_.reset();
  for (std::size_t column = 0; column < keys.size(); ++column) {
    if (titles[column].empty()) continue;
    columns_.emplace(keys[column], column);
    width_ = column + 1;
  }
}

void CsvTable::take_row(Cells& cells) {
  if (untitled_ && *untitled_ < width_ && cells.size() == width_ + 1) cells.erase(cells.begin() + *untitled_);
  if (cells.size() < width_) throw InputError("the row has {} of the header's {} cells", cells.size(), width_);
  if (!std::all_of(cells.begin() + width_, cells.end(), std::mem_fn(&std::string::empty))) {
    throw InputError("the row has more cells than the header's {}; quote a value that holds '{}'", width_, delimiter_);
  }
  row_.swap(cells);
}

bool CsvTable::has(std::string_view title) const {
  return columns_.contains(key_of(title));
}

std::string_view CsvTable::text(std::string_view title) const {
  const auto [first, last] = columns_.equal_range(key_of(title));
  if (first == last) return "";
  if (std::next(first) != last) throw InputError("there are two columns '{}'", title);
  return row_.at(first->second);
}

void CsvTable::learn_decimal_mark(std::string_view title) {
  if (!decimal_mark_) decimal_mark_ = decimal_mark_of(text(title));
}

std::string CsvTable::number(std::string_view title) const {
  const std::string_view cell = text(title);
  const bool may_be_either = is_grouped(cell, ',') || (is_grouped(cell, '.') && delimiter_ != ',');
  if (!decimal_mark_ && may_be_either) {
    throw InputError(
        "{}: '{}' may have decimals or thousands; write numbers without thousands separators, and a "
        "time with other than three decimals",
        title, cell);
  }
  const char mark = decimal_mark_.value_or('.');
  const std::string_view whole = cell.substr(0, cell.find(mark));
  const std::string fraction = replaced(cell.substr(whole.size()), {&mark, 1}, ".");
  for (const char separator : {',', '.', ' ', '\''}) {
    if (is_grouped(whole, separator)) return replaced(whole, {&separator, 1}, "") + fraction;
  }
  return std::string(whole) + fraction;
}

}  // namespace tutti::results
