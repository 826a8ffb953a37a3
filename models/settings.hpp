#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tutti {

/// One value of a topology, as written.
struct Setting {
  std::string text;
  std::string origin;    ///< datasheet, measured, fitted or assumed; empty where the file does not say.
  std::string location;  ///< "file:line", or the override that set it.
  std::vector<std::string> item_locations = {};  ///< For a list in a file, whose text has commas between the items.
  std::string unfitted = {};                     ///< For a fitted value, the last one before it that was not.
  std::string error = {};                        ///< How far off it may be, as a percentage.
  int order = 0;                                 ///< A later setting has a higher one.
};

/// Whether a Setting's location is the command line, and not a file.
inline bool is_override(std::string_view location) {
  return location.starts_with("--set");
}

/// The trimmed items of "a, b" or "[a, b]".
std::vector<std::string> split_list(std::string_view text, char separator = ',');
/// What comes before and after the first `separator`, trimmed. Without one, all of `text` comes before.
std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator);

/// A topology before its values are parsed: dotted paths, where a later value replaces an earlier one.
class Settings {
 public:
  /// `known` lists every dotted path that may hold a value.
  explicit Settings(std::vector<std::string_view> known) : known_(std::move(known)) {}

  [[nodiscard]] bool is_section(std::string_view path) const;
  /// Throws InputError, with the nearest key, unless `path` is a value or a section.
  void expect_known(std::string_view path, std::string_view location) const;
  /// A section takes only the value "none", which removes all that it held.
  void set(const std::string& path, Setting setting);

  [[nodiscard]] bool has_section(std::string_view section) const;
  [[nodiscard]] const Setting* find(std::string_view path) const;
  [[nodiscard]] const std::map<std::string, Setting, std::less<>>& values() const { return values_; }

 private:
  std::vector<std::string_view> known_;
  std::map<std::string, Setting, std::less<>> values_;
  int sets_ = 0;
};

}  // namespace tutti
