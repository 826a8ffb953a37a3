#pragma once

#include <map>
#include <optional>

#include "validation/results/csv_rows.hpp"

namespace tutti::results {

/// Rows under a header, as programs and spreadsheets write them. Titles are compared by their key_of().
/// It throws the bare cause, and line() tells where.
class CsvTable {
 public:
  /// Takes the keys of a row's cells.
  using HeaderTest = bool (*)(const Cells& keys);

  /// Nothing unless one of the first 100 lines is a header. `text` must outlive the table.
  static std::optional<CsvTable> find(std::string_view text, HeaderTest is_header);

  /// Files that were joined have several headers. Blank rows and those that begin with '#' are skipped.
  void visit(const std::function<void()>& on_header, const std::function<void()>& on_row);
  [[nodiscard]] int line() const { return line_; }

  // Of the latest header.
  [[nodiscard]] bool has(std::string_view title) const;
  /// A row may have one cell more than there are titles, at this place.
  void allow_untitled(std::size_t column) { untitled_ = column; }

  // Of the current row. Empty where there is no such column.
  [[nodiscard]] std::string_view text(std::string_view title) const;
  /// As C writes numbers. Throws InputError where a separator may mark decimals or thousands.
  [[nodiscard]] std::string number(std::string_view title) const;
  /// The first cell that shows the decimal mark beyond doubt sets it for all of the table.
  void learn_decimal_mark(std::string_view title);

 private:
  CsvTable(std::string_view text, int first_line, char delimiter, HeaderTest is_header)
      : text_(text), first_line_(first_line), line_(first_line), delimiter_(delimiter), is_header_(is_header) {}

  void take_header(const Cells& titles, const Cells& keys);
  void take_row(Cells& cells);

  std::string_view text_;
  int first_line_;
  int line_;
  char delimiter_;
  HeaderTest is_header_;
  std::multimap<std::string, std::size_t> columns_;
  std::size_t width_ = 0;  // Without trailing columns that have no title.
  std::optional<std::size_t> untitled_;
  std::optional<char> decimal_mark_;
  Cells row_;
};

}  // namespace tutti::results
