#include "validation/serving/rows.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"
#include "validation/results/collector.hpp"
#include "validation/results/csv_table.hpp"
#include "validation/results/fields.hpp"

namespace tutti::serving {
namespace {

using results::CsvTable;

constexpr std::size_t max_serving_rows = 10'000;
constexpr int largest_engine_measured = 1024;

std::optional<CsvTable> find_serving_table(std::string_view text) {
  return CsvTable::find(
      text, [](const results::Cells& keys) { return keys.size() > 1 && std::ranges::count(keys, "tpotms") > 0; });
}

/// The values of a table's current row.
class RowCells {
 public:
  explicit RowCells(const CsvTable& table) : table_(table) {}

  [[nodiscard]] std::string text_or(std::string_view name, const std::string& otherwise) const {
    return table_.text(name).empty() ? otherwise : std::string(table_.text(name));
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    if (table_.text(name).empty()) throw InputError("'{}' is missing", name);
    return std::string(table_.text(name));
  }

  [[nodiscard]] double number(std::string_view name, double least, double most) const {
    const double value = results::number_in(table_.number(name)).value_or(0);
    if (value >= least && value <= most) return value;
    throw InputError("{}: '{}' is not a number from {} to {}", name, results::shortened(text(name)), least, most);
  }

  [[nodiscard]] int count(std::string_view name, int most) const {
    const double value = number(name, 1, most);
    if (value != static_cast<int>(value)) throw InputError("{}: '{}' is not a whole number", name, text(name));
    return static_cast<int>(value);
  }

 private:
  const CsvTable& table_;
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
  return std::filesystem::is_regular_file(path, error) &&
         find_serving_table(read_text_file(path, results::max_results_bytes));
}

std::vector<Row> read_rows(const std::string& path, const Subject& subject) {
  const std::string text = read_text_file(path, results::max_results_bytes);
  std::optional<CsvTable> table = find_serving_table(text);
  if (!table) throw InputError("{}: there is no column 'tpot_ms'; validate serving apart from other results", path);
  const auto location = [&] { return fmt::format("{}:{}", path, table->line()); };
  const auto learn_decimal_mark = [&] {
    for (const char* title : {"tpot_ms", "tok_s_gpu"}) table->learn_decimal_mark(title);
  };
  std::vector<Row> rows;
  const auto add_row = [&] {
    if (rows.size() == max_serving_rows) throw InputError("this is past the limit of {} rows", max_serving_rows);
    rows.push_back(row_from(RowCells(*table), subject, location()));
  };
  try {
    table->visit([] {}, learn_decimal_mark);
    table->visit([] {}, add_row);
  } catch (const InputError& error) {
    throw InputError("{}: {}", location(), error.what());
  }
  if (rows.empty()) throw InputError("{}: there are no rows", path);
  return rows;
}

}  // namespace tutti::serving
