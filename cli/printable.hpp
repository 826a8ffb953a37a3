#pragma once

#include <algorithm>
#include <string>

namespace tutti::cli {

/// Users' text with its control characters made harmless for a terminal.
inline std::string printable(std::string text) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  std::ranges::replace_if(text, is_control, ' ');
  return text;
}

}  // namespace tutti::cli
