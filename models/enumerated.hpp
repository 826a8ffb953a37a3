#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

namespace tutti {

/// As in "a", "a and b", or past the `most` that it names, "a, b, c and 5 more".
template <class Items, class Word = std::identity>
std::string enumerated(const Items& items, std::size_t most, Word word = {}) {
  std::string text;
  std::size_t named = 0;
  for (const auto& item : items) {
    if (named == most) return fmt::format("{} and {} more", text, items.size() - named);
    if (++named > 1) text += named == items.size() ? " and " : ", ";
    text += word(item);
  }
  return text;
}

}  // namespace tutti
