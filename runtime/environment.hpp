#pragma once

#include <cstdlib>
#include <optional>
#include <string_view>

#include "models/error.hpp"
#include "models/units.hpp"

namespace tutti {

inline std::optional<std::string_view> environment_text(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

inline std::optional<int> environment_count(const char* name, int least, int most) {
  const auto text = environment_text(name);
  if (!text) return std::nullopt;
  try {
    return parse_count(*text, least, most);
  } catch (const InputError& error) {
    throw InputError("{}: {}", name, error.what());
  }
}

}  // namespace tutti
