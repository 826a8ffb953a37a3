#pragma once

#include <string>
#include <vector>

namespace tutti::cli {

/// A finished table, for the terminal and for a page alike.
struct TextTable {
  struct Heading {
    std::string title;
    bool is_text = false;    ///< Text is aligned left, and numbers right.
    std::string group = {};  ///< Spans the columns from here to the next group.
  };
  struct Row {
    std::vector<std::string> cells;
    std::string anchor = {};  ///< Where on a page its first cell leads.
  };

  std::string title;
  std::vector<Heading> headings;
  std::vector<Row> rows = {};
  std::string note = {};
};

}  // namespace tutti::cli
