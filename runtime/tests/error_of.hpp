#pragma once

#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "runtime/error.hpp"

namespace tutti {

/// The result and the text of what `body` throws.
template <class Body>
std::pair<ncclResult_t, std::string> error_of(const Body& body) {
  try {
    body();
  } catch (const RuntimeError& error) {
    return {error.result(), error.what()};
  }
  return {ncclSuccess, ""};
}

template <class... Texts>
auto is_error(ncclResult_t result, const Texts&... texts) {
  return testing::Pair(result, testing::AllOf(testing::_, testing::HasSubstr(texts)...));
}

}  // namespace tutti
