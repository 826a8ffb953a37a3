#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace tutti {

/// Sets an environment variable, or with no value unsets it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* earlier = std::getenv(name)) earlier_ = earlier;
    set(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { set(earlier_); }

  void set(const std::optional<std::string>& value) const {
    value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
  }

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

}  // namespace tutti
