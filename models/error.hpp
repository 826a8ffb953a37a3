#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace tutti {

/// What the user asked for or wrote cannot be used. The message names the cause.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace tutti
