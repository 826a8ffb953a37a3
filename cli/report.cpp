#include "cli/report.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <cstdio>

#include "models/names.hpp"

namespace tutti::cli {
namespace {

std::string table_cell(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_number_float() ? fmt::format("{:.2f}", value.get<double>()) : value.dump();
}

std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.dump();
  std::string text = printable(value.get<std::string>());
  if (text.find_first_of("=+-@") == text.find_first_not_of(' ') && !text.empty()) text.insert(0, "'");  // No formulas.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

std::string padded(const std::string& text, const Column& column) {
  if (column.left_aligned) return fmt::format("  {:<{}}", text, column.width - 1);  // Clear of a number before it.
  return fmt::format(" {:>{}}", text, column.width);
}

void print_line(const std::string& line) {
  fmt::print("{}\n", boost::trim_right_copy(printable(line)));
  std::fflush(stdout);
}

}  // namespace

Json speed_record(const Call& call, int ranks, Seconds time) {
  const Throughput speed = throughput(call, ranks, time);
  return {{"time_us", Microseconds(time).count()},
          {"algbw_GBps", speed.algorithm.gigabytes_per_second()},
          {"busbw_GBps", speed.bus.gigabytes_per_second()}};
}

Json choice_record(const std::optional<Choice>& choice) {
  return {{"algo", choice ? choice->algorithm->name : "none"},
          {"proto", choice ? name_of(choice->protocol) : "none"},
          {"channels", choice ? choice->channels : 0},
          {"chunk", choice ? choice->chunk : 0}};
}

Json result_record(const Call& call, int ranks, Bytes size, Seconds time, const std::optional<Choice>& choice) {
  Json record = {{"collective", name_of(call.collective)}, {"bytes", size}};
  record.update(speed_record(call, ranks, time));
  record.update(choice_record(choice));
  return record;
}

std::vector<Column> speed_columns(const std::string& pointer, const std::string& group) {
  return {{pointer + "/time_us", "time", "(us)", 11, group},
          {pointer + "/algbw_GBps", "algbw", "(GB/s)"},
          {pointer + "/busbw_GBps", "busbw", "(GB/s)"}};
}

std::vector<Column> choice_columns(const std::string& pointer) {
  return {
      {pointer + "/algo", "algo", "", 9}, {pointer + "/proto", "proto", "", 6}, {pointer + "/channels", "ch", "", 3}};
}

Table::Table(const std::vector<std::string>& notes, const std::vector<std::vector<Column>>& groups) {
  for (const auto& group : groups) columns_.insert(columns_.end(), group.begin(), group.end());
  std::string headings = "#";
  std::string titles = "#";
  std::string units = "#";
  for (const Column& column : columns_) {
    if (!column.group.empty()) headings = fmt::format("{:<{}}   {}", headings, titles.size(), column.group);
    titles += padded(column.title, column);
    units += padded(column.unit, column);
  }
  for (const std::string& note : notes) print_line("# " + note);
  if (columns_.empty()) return;
  print_line(headings);
  print_line(titles);
  if (std::ranges::any_of(columns_, [](const Column& column) { return !column.unit.empty(); })) print_line(units);
}

void Table::print(const Json& row) const {
  std::string line = " ";
  for (const Column& column : columns_) {
    line += padded(table_cell(row.at(Json::json_pointer(column.pointer))), column);
  }
  print_line(line);
}

void print_table(const TextTable& table) {
  std::vector<Column> columns;
  for (const TextTable::Heading& heading : table.headings) {
    const std::size_t index = columns.size();
    std::size_t width = heading.title.size();
    for (const TextTable::Row& row : table.rows) width = std::max(width, row.cells.at(index).size());
    const int gap = heading.group.empty() ? 1 : 2;
    columns.push_back(
        {fmt::format("/{}", index), heading.title, "", static_cast<int>(width) + gap, heading.group, heading.is_text});
  }
  std::vector<std::string> notes = {table.title};
  if (!table.note.empty()) notes.push_back(table.note);
  const Table printer(notes, {columns});
  for (const TextTable::Row& row : table.rows) printer.print(row.cells);
}

void print_json(const Json& document) {
  fmt::print("{}\n", document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

void print_csv(const Json& rows, bool with_titles) {
  for (const Json& row : rows) {
    std::vector<std::string> titles;
    std::vector<std::string> cells;
    const Json fields = row.flatten();
    for (const auto& field : fields.items()) {
      titles.push_back(csv_cell(boost::replace_all_copy(field.key().substr(1), "/", "_")));
      cells.push_back(csv_cell(field.value()));
    }
    if (with_titles && &row == &rows.front()) fmt::print("{}\n", fmt::join(titles, ","));
    fmt::print("{}\n", fmt::join(cells, ","));
  }
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "tutti: {}\n", printable(note));
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::runtime_error("cannot write the output");
}

}  // namespace tutti::cli
