#include <algorithm>
#include <array>
#include <map>

#include "validation/results/csv_rows.hpp"
#include "validation/results/formats.hpp"
#include "validation/results/records.hpp"

namespace tutti::results {
namespace {

std::string title_key(std::string_view title) {
  return key_of(replaced(replaced(title, "\u00b5", "u"), "\u03bc", "u"));
}

/// Two known titles are enough, so that a missing column can be named.
bool is_header(const Cells& cells) {
  static constexpr std::array<std::string_view, 8> known = {"topology",   "nodes", "gpuspernode", "gpus",
                                                            "collective", "bytes", "timeus",      "numcycle"};
  return std::ranges::count_if(
             cells, [](const std::string& cell) { return std::ranges::count(known, title_key(cell)) > 0; }) >= 2;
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

class Table {
 public:
  Table(std::string_view text, const CsvStart& start, Collector& collector)
      : text_(text.substr(start.offset)), start_(start), collector_(collector) {}

  void read() {
    bool has_out_of_place = false;
    visit_records([&](const Cells& cells) {
      if (!decimal_mark_) decimal_mark_ = decimal_mark_of(cell(cells, is_rccl_report() ? "time" : "time_us"));
      if (is_rccl_report() && cell(cells, "inplace") == "0") has_out_of_place = true;
    });
    visit_records([&](const Cells& cells) {
      const Record record = [&](std::string_view name) { return value(cells, name); };
      is_rccl_report() ? read_rccl_record(record, has_out_of_place, collector_) : read_record(record, collector_);
    });
  }

 private:
  [[nodiscard]] bool is_rccl_report() const { return columns_.contains("numcycle"); }

  void visit_records(const std::function<void(const Cells&)>& visit) {
    const int open_quote = visit_csv_rows(text_, start_.delimiter, [&](Cells& cells, int line) {
      collector_.move_to(start_.line + line);
      if (is_header(cells)) return read_header(cells);  // Files that were joined have several.
      if (cells.front().starts_with('#')) return;
      // Some versions of rccl-tests write the nodes without a title.
      if (is_rccl_report() && !columns_.contains("nodes") && cells.size() == width_ + 1) cells.erase(cells.begin() + 2);
      expect_width(cells);
      visit(cells);
    });
    if (open_quote < 0) return;
    collector_.move_to(start_.line + open_quote);
    throw InputError("a quote in this row is never closed");
  }

  void read_header(const Cells& titles) {
    columns_.clear();
    for (std::size_t i = 0; i < titles.size(); ++i) {
      if (titles[i].empty()) continue;
      columns_.emplace(title_key(titles[i]), i);
      width_ = i + 1;
    }
    const bool is_of_tokens =
        columns_.contains("tokensperrank") || (columns_.contains("tokens") && columns_.contains("phase"));
    for (const std::string_view name :
         {is_of_tokens ? "phase" : "collective", is_of_tokens ? "hidden" : "bytes", "time_us"}) {
      if (!is_rccl_report() && !columns_.contains(key_of(name))) throw InputError("there is no column '{}'", name);
    }
  }

  void expect_width(const Cells& cells) const {
    if (cells.size() < width_) throw InputError("the row has {} of the header's {} cells", cells.size(), width_);
    if (!std::all_of(cells.begin() + width_, cells.end(), std::mem_fn(&std::string::empty))) {
      throw InputError("the row has more cells than the header's {}; quote a value that holds '{}'", width_,
                       start_.delimiter);
    }
  }

  [[nodiscard]] std::string_view cell(const Cells& cells, std::string_view name) const {
    const auto [first, last] = columns_.equal_range(key_of(name));
    if (first == last) return "";
    if (std::next(first) != last) throw InputError("there are two columns '{}'", name);
    return cells[first->second];
  }

  /// With numbers rewritten as C writes them.
  [[nodiscard]] std::string value(const Cells& cells, std::string_view name) const {
    const std::string_view text = cell(cells, name);
    if (name != "bytes" && name != "size" && !name.ends_with("time_us") && name != "time" &&
        !name.starts_with("tokens") && name != "hidden")
      return std::string(text);

    const bool may_be_either = is_grouped(text, ',') || (is_grouped(text, '.') && start_.delimiter != ',');
    if (!decimal_mark_ && may_be_either) {
      throw InputError(
          "{}: '{}' may have decimals or thousands; write numbers without thousands separators, and a "
          "time with other than three decimals",
          name, text);
    }
    const char mark = decimal_mark_.value_or('.');
    const std::string_view whole = text.substr(0, text.find(mark));
    const std::string fraction = replaced(text.substr(whole.size()), {&mark, 1}, ".");
    for (const char separator : {',', '.', ' ', '\''}) {
      if (is_grouped(whole, separator)) return replaced(whole, {&separator, 1}, "") + fraction;
    }
    return std::string(whole) + fraction;
  }

  std::string_view text_;
  CsvStart start_;
  Collector& collector_;
  std::multimap<std::string, std::size_t> columns_;
  std::size_t width_ = 0;  // Without trailing columns that have no title.
  std::optional<char> decimal_mark_;
};

}  // namespace

std::optional<CsvStart> find_csv_header(std::string_view text) {
  constexpr int max_title_lines = 100;
  std::string_view rest = text;
  for (int line = 1; line <= max_title_lines && !rest.empty(); ++line) {
    const std::size_t offset = text.size() - rest.size();
    const std::string_view candidate = take_line(rest).substr(0, 64 << 10);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      bool found = false;
      visit_csv_rows(candidate, delimiter, [&](const Cells& cells, int /*line*/) { found = is_header(cells); });
      if (found) return CsvStart{offset, line, delimiter};
    }
  }
  return std::nullopt;
}

void read_csv(std::string_view text, const CsvStart& start, Collector& collector) {
  Table(text, start, collector).read();
}

}  // namespace tutti::results
