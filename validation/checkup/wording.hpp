#pragma once

#include <fmt/ranges.h>

#include <span>
#include <string>

namespace tutti::checkup {

/// With commas, and short enough for one line.
inline std::string listed(std::span<const std::string> items) {
  constexpr std::size_t most = 10;
  if (items.size() <= most) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.first(most), ", "), items.size() - most);
}

}  // namespace tutti::checkup
