#include "validation/serving/rows.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"
#include "validation/results/csv_rows.hpp"
#include "validation/results/fields.hpp"

namespace tutti::serving {
namespace {

using results::Cells;
using results::key_of;

constexpr Bytes max_serving_bytes = 1 << 20;
constexpr int largest_engine_measured = 1024;

bool is_serving_header(const Cells& cells) {
  return cells.size() > 1 &&
         std::ranges::any_of(cells, [](const std::string& cell) { return key_of(cell) == "tpotms"; });
}

std::optional<char> delimiter_of(std::string_view text) {
  for (const char delimiter : {',', ';', '\t', '|'}) {
    bool found = false;
    results::visit_csv_rows(text, delimiter,
                            [&](const Cells& cells, int /*line*/) { found = found || is_serving_header(cells); });
    if (found) return delimiter;
  }
  return {};
}

class RowCells {
 public:
  RowCells(const Cells& titles, const Cells& cells) : titles_(titles), cells_(cells) {
    const auto filled = [](const Cells& row) {
      return row.rend() - std::ranges::find_if_not(row.rbegin(), row.rend(), &std::string::empty);
    };
    if (filled(cells) > filled(titles)) throw InputError("the row has more cells than the header");
  }

  [[nodiscard]] std::string text_or(std::string_view name, const std::string& otherwise) const {
    const auto has_name = [&](const std::string& title) { return key_of(title) == key_of(name); };
    if (std::ranges::count_if(titles_, has_name) > 1) throw InputError("there are two columns '{}'", name);
    const auto column = static_cast<std::size_t>(std::ranges::find_if(titles_, has_name) - titles_.begin());
    return column < std::min(titles_.size(), cells_.size()) && !cells_[column].empty() ? cells_[column] : otherwise;
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    std::string value = text_or(name, "");
    if (value.empty()) throw InputError("'{}' is missing", name);
    return value;
  }

  [[nodiscard]] double number(std::string_view name, double least, double most) const {
    const double value = results::number_in(text(name)).value_or(0);
    if (value >= least && value <= most) return value;
    throw InputError("{}: '{}' is not a number from {} to {}; write it with a decimal point and no separators", name,
                     results::shortened(text(name)), least, most);
  }

  [[nodiscard]] int count(std::string_view name, int most) const {
    const double value = number(name, 1, most);
    if (value != static_cast<int>(value)) throw InputError("{}: '{}' is not a whole number", name, text(name));
    return static_cast<int>(value);
  }

 private:
  const Cells& titles_;
  const Cells& cells_;
};

Row row_from(const RowCells& cells, const Subject& subject, std::string location) {
  constexpr std::array<std::string_view, 6> answers = {"no", "yes", "false", "true", "0", "1"};
  const bool disaggregated = find_name("value of 'disaggregated'", cells.text("disaggregated"), answers) % 2 == 1;
  return {.location = std::move(location),
          .topology = cells.text("topology"),
          .subject = {cells.text_or("model", subject.model), cells.text_or("input", subject.input),
                      cells.text_or("output", subject.output), cells.text_or("precision", subject.precision)},
          .disaggregated = disaggregated,
          .prefill_gpus = disaggregated ? cells.count("prefill_ep", largest_engine_measured) : 0,
          .decode_gpus = cells.count("decode_ep", largest_engine_measured),
          .concurrency = cells.count("concurrency", 1'000'000),
          .tokens_per_gpu = cells.number("tok_s_gpu", 1, 1e7),
          .tpot = Seconds(cells.number("tpot_ms", 0.01, 1e5) / 1e3)};
}

}  // namespace

bool holds_serving_rows(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || std::filesystem::file_size(path, error) > max_serving_bytes)
    return false;
  const std::string text = read_file(path, max_serving_bytes);
  return results::contains(key_of(text), "tpotms") && delimiter_of(text);
}

std::vector<Row> read_rows(const std::string& path, const Subject& subject) {
  std::string text = results::replaced(read_text_file(path, max_serving_bytes), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  const std::optional<char> delimiter = delimiter_of(text);
  if (!delimiter) throw InputError("{}: there is no column 'tpot_ms'; validate serving apart from other results", path);
  std::vector<Row> rows;
  Cells titles;
  const int open_quote = results::visit_csv_rows(text, *delimiter, [&](const Cells& cells, int line) {
    const std::string location = fmt::format("{}:{}", path, line + 1);
    if (is_serving_header(cells)) titles = cells;
    if (titles.empty() || cells == titles || cells.front().starts_with('#')) return;
    try {
      rows.push_back(row_from({titles, cells}, subject, location));
    } catch (const InputError& error) {
      throw InputError("{}: {}", location, error.what());
    }
  });
  if (open_quote >= 0) throw InputError("{}:{}: a quote in this row is never closed", path, open_quote + 1);
  if (rows.empty()) throw InputError("{}: there are no rows", path);
  return rows;
}

}  // namespace tutti::serving
