#pragma once

#include <fmt/core.h>

#include <stdexcept>

#include "runtime/include/nccl.h"

namespace tutti {

/// A failure that the C API reports as `result()`.
class RuntimeError : public std::runtime_error {
 public:
  template <class... Args>
  RuntimeError(ncclResult_t result, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), result_(result) {}

  [[nodiscard]] ncclResult_t result() const { return result_; }

 private:
  ncclResult_t result_;
};

}  // namespace tutti
