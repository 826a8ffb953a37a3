#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "runtime/error.hpp"

/// Gives a function of this file its pnccl name. The library never calls either name, which another may have taken.
#define TUTTI_ALIAS(name) extern "C" [[gnu::alias(#name), gnu::visibility("default")]] decltype(name) p##name

// Where exceptions become results.
namespace tutti {

/// An error as a value, which threads can keep and share.
struct Failure {
  ncclResult_t result;
  std::string text;

  /// Of the exception that is being handled.
  static Failure current();
  [[noreturn]] void raise() const { throw RuntimeError(result, "{}", text); }
};

/// Logs the exception that is being handled, and keeps it for ncclGetLastError.
ncclResult_t report_current() noexcept;

template <class Body>
std::optional<Failure> attempt(const Body& body) {
  try {
    body();
    return std::nullopt;
  } catch (const std::exception&) {
    return Failure::current();
  }
}

/// No exception crosses the C API. `body` may return a result, for ncclInProgress.
template <class Body>
ncclResult_t guarded(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return ncclSuccess;
    } else {
      return body();
    }
  } catch (const std::exception&) {
    return report_current();
  }
}

template <class T>
T& required(T* pointer, const char* what) {
  if (pointer == nullptr) throw RuntimeError(ncclInvalidArgument, "{} is null", what);
  return *pointer;
}

/// A struct that starts with its size and a magic number, and grows at its end from one NCCL to the next.
template <class Struct>
Struct read_versioned(const Struct& given, Struct defaults, const char* initializer) {
  if (given.size < offsetof(Struct, version) || given.magic != defaults.magic) {
    throw RuntimeError(ncclInvalidArgument, "the struct was not set up with {}", initializer);
  }
  std::memcpy(&defaults, &given, std::min(given.size, sizeof defaults));
  return defaults;
}

}  // namespace tutti
