#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validation/results/collector.hpp"

namespace tutti::results {

/// A JSON value that knows its line, and keeps a scalar as text, the way a CSV cell is.
struct JsonValue {
  int line = 0;
  std::string key = {};   ///< Its name in its object, through key_of().
  std::string text = {};  ///< Empty for null, an object and a list.
  std::vector<JsonValue> children = {};

  /// An empty value where there is no such field.
  const JsonValue& operator[](std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return (*this)[name].line > 0; }
};

/// The documents that follow each other in `text`. Numbers directly in a list are dropped: those are raw samples.
std::vector<JsonValue> parse_json_documents(const std::string& text, Collector& collector);

}  // namespace tutti::results
