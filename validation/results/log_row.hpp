#pragma once

#include <optional>

#include "validation/results/log_line.hpp"
#include "validation/results/run.hpp"

// A row is recognised by its shape, wherever in the line it begins, so a launcher's prefix may be anything.
namespace tutti::results {

/// The titles of a table's cells: its columns after size, count, type and redop.
struct Layout {
  std::vector<std::string> titles;
  Seconds time_unit = Microseconds(1);

  [[nodiscard]] bool empty() const { return titles.empty(); }
  /// Through the last check for wrong data. Later cells are optional, and may be words.
  [[nodiscard]] std::size_t numeric_cells() const;
};
std::optional<Layout> layout_titled(Words words);

/// A row as printed, possibly over several lines. It points into the file's text.
struct RowText {
  int line = 0;
  std::string_view size = {};
  std::string_view count = {};
  std::string_view type = {};
  std::string_view op = {};
  std::vector<std::string_view> cells = {};
  std::vector<std::string_view> later_words = {};
  bool is_pieced_together = false;

  [[nodiscard]] bool is_complete(const Layout& layout) const;
  /// Takes the cells from a line that holds more of this row, and ignores any other line.
  void resume(Words words);
};
std::optional<RowText> row_starting_in(Words words, int line);

/// Nothing for a row of no elements, or a damaged one, which is noted. An empty layout is guessed from the row.
std::optional<Row> parse_row(const RowText& text, const Layout& layout, Collector& collector);

}  // namespace tutti::results
