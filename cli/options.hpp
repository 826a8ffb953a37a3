#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/chooser.hpp"
#include "models/workload.hpp"

namespace tutti::cli {

enum class Format : std::uint8_t { table, json, csv };
Format parse_format(std::string_view name);

std::vector<std::string> split_at_commas(const std::string& list);

/// None for "all".
std::vector<Collective> parse_collectives(const std::optional<std::string>& list);
/// In the order given, each once.
std::vector<int> parse_counts(const std::string& list);

/// Of dispatch and combine.
struct TokenOptions {
  std::optional<std::string> counts;
  std::optional<std::string> stage;
  std::optional<int> hidden;
  std::optional<int> top_k;
  std::optional<int> experts;
  std::optional<std::string> routing;
  std::optional<std::string> groups;
  std::optional<std::string> mode;

  bool operator==(const TokenOptions&) const = default;
};

/// The options that all commands spell alike, as typed.
struct SharedOptions {
  std::string collective = "all_reduce";
  std::string type = "float";
  std::string op = "sum";
  int root = 0;
  std::optional<std::string> size_list;
  std::string first_size = "8";
  std::optional<std::string> last_size;
  int size_factor = 2;
  std::string algorithm = "auto";
  std::string protocol = "auto";
  std::optional<int> channels;
  std::optional<std::string> chunk;
  std::string format_name = "table";
  TokenOptions tokens;
  /// Whether an option was typed.
  std::function<bool(const char* option)> has;

  [[nodiscard]] Call call() const;
  [[nodiscard]] std::vector<Bytes> sizes(Bytes default_last) const;
  [[nodiscard]] Constraints constraints(Library library = Library::tutti) const;
  [[nodiscard]] Format format() const { return parse_format(format_name); }
};

}  // namespace tutti::cli
