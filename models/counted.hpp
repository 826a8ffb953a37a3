#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>
#include <string_view>

namespace tutti {

/// As in "1 node", "2 nodes" and "2 leaf switches".
std::string counted(std::integral auto count, std::string_view noun) {
  const char* plural = noun.ends_with("ch") || noun.ends_with('x') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

}  // namespace tutti
