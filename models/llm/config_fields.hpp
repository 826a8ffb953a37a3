#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::llm {

using Spellings = std::initializer_list<std::string_view>;

bool mentions(std::string_view text, Spellings parts);

/// The values of a config.json under dotted keys, with those of its text model at the top. A null is no value.
/// It remembers what was asked for, so that the rest can be named. Every function throws InputError for a wrong type.
class ConfigFields {
 public:
  explicit ConfigFields(const std::string& json);

  // Each takes the first of a key's spellings that has a value.
  bool has(Spellings keys) { return find(keys) != nullptr; }
  bool is_list(Spellings keys);
  int count(Spellings keys);
  int count_or(Spellings keys, int otherwise);
  bool flag_or(Spellings keys, bool otherwise);
  /// In lower case, and empty without a value.
  std::string text(Spellings keys);
  std::vector<std::string> items(Spellings keys);

  /// The keys that start with `prefix`.
  [[nodiscard]] std::vector<std::string> keys_under(std::string_view prefix) const;
  /// The top-level keys of which nothing was asked for, unless they are false, zero or empty.
  [[nodiscard]] std::set<std::string> unread() const;

  struct Field {
    std::vector<std::string> items;  ///< A single value is one item.
    bool is_list = false;
  };

 private:
  using Fields = std::map<std::string, Field, std::less<>>;

  const Fields::value_type* find(Spellings keys);

  Fields fields_;
  std::set<std::string> read_;
};

}  // namespace tutti::llm
