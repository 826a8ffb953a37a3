#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "cli/options.hpp"
#include "cli/text_table.hpp"
#include "models/printable.hpp"

namespace tutti::cli {

using Json = nlohmann::ordered_json;

/// The fields that every result has, whether predicted or measured.
Json result_record(const Call& call, int ranks, Bytes size, Seconds time, const std::optional<Choice>& choice);
/// Its algorithm, protocol and channels alone.
Json choice_record(const std::optional<Choice>& choice);
/// Its time and bandwidths alone.
Json speed_record(const Call& call, int ranks, Seconds time);

struct Column {
  std::string pointer;  ///< Into a row, as a JSON pointer.
  std::string title;
  std::string unit = {};
  int width = 8;
  std::string group = {};  ///< A heading that begins above this column.
  bool left_aligned = false;
};

/// Time, algbw and busbw of the record at `pointer`.
std::vector<Column> speed_columns(const std::string& pointer, const std::string& group);
/// Algorithm, protocol and channels, likewise.
std::vector<Column> choice_columns(const std::string& pointer);

/// A table whose rows appear as they come. Lines that are not data start with '#', as in nccl-tests.
class Table {
 public:
  Table(const std::vector<std::string>& notes, const std::vector<std::vector<Column>>& groups);
  void print(const Json& row) const;

 private:
  std::vector<Column> columns_;
};

/// With each column as wide as its contents.
void print_table(const TextTable& table);
void print_json(const Json& document);
/// Nested fields become columns such as in_place_time_us.
void print_csv(const Json& rows, bool with_titles = true);
/// On stderr, each after "tutti: ".
void print_notes(const std::vector<std::string>& notes);

/// Throws if anything could not be written to stdout.
void flush_output();

}  // namespace tutti::cli
