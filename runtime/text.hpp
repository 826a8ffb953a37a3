#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

// The pieces that NCCL's variables are made of.
namespace tutti {

inline std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Whether `text` began with `mark`.
inline bool remove_mark(std::string_view& text, char mark) {
  text = without_blanks(text);
  const bool marked = text.starts_with(mark);
  if (marked) text.remove_prefix(1);
  return marked;
}

/// Trimmed, and without empty ones.
inline std::vector<std::string_view> list_items(std::string_view list, char separator) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find(separator), list.size());
    if (const auto item = without_blanks(list.substr(0, end)); !item.empty()) items.push_back(item);
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

}  // namespace tutti
