#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/settings.hpp"

// The pieces that NCCL's variables are made of.
namespace tutti {

/// Whether `text` began with `mark`, after any blanks.
inline bool remove_mark(std::string_view& text, char mark) {
  const std::size_t first = text.find_first_not_of(" \t");
  const bool marked = first != std::string_view::npos && text[first] == mark;
  if (marked) text.remove_prefix(first + 1);
  return marked;
}

/// Trimmed, and without empty ones.
inline std::vector<std::string> list_items(std::string_view list, char separator) {
  std::vector<std::string> items = split_list(list, separator);
  std::erase(items, "");
  return items;
}

}  // namespace tutti
