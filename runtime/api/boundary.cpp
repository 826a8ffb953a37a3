#include "runtime/api/boundary.hpp"

#include <array>
#include <mutex>
#include <utility>

#include "models/error.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

// Nothing here has a destructor, since programs call the library while they exit.
using Message = std::array<char, 1024>;
std::mutex latest_mutex;
Message latest_in_process{};
thread_local Message latest_in_thread{};
thread_local bool is_unread = false;

/// The text lasts as long as the exception.
std::pair<ncclResult_t, const char*> classify_current() noexcept {
  try {
    throw;
  } catch (const RuntimeError& error) {
    return {error.result(), error.what()};
  } catch (const InputError& error) {
    return {ncclInvalidUsage, error.what()};
  } catch (const std::logic_error& error) {
    return {ncclInternalError, error.what()};
  } catch (const std::exception& error) {
    return {ncclSystemError, error.what()};
  }
}

}  // namespace

Failure Failure::current() {
  const auto [result, text] = classify_current();
  return {result, text};
}

ncclResult_t report_current() noexcept {
  const auto [result, text] = classify_current();
  Message message{};
  std::string_view(text).copy(message.data(), message.size() - 1);
  try {
    if (message != latest_in_thread) log_error(text);  // A thread that polls meets one error many times.
  } catch (const std::exception&) {                    // The caller still gets the first error.
  }
  latest_in_thread = message;
  is_unread = true;
  const std::lock_guard lock(latest_mutex);
  latest_in_process = message;
  return result;
}

}  // namespace tutti

using namespace tutti;

// NCCL has one message for the process. A thread's own goes first here, so that ranks as threads each see theirs.
const char* ncclGetLastError(ncclComm_t /*comm*/) {
  thread_local Message shown{};
  const std::lock_guard lock(latest_mutex);
  shown = std::exchange(is_unread, false) ? latest_in_thread : latest_in_process;
  return shown.data();
}
TUTTI_ALIAS(ncclGetLastError);

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array<const char*, ncclNumResults> meanings = {
      "no error",         "a CUDA call failed", "a system call failed", "internal error",
      "invalid argument", "invalid usage",      "another rank failed",  "still in progress"};
  return static_cast<std::size_t>(result) < meanings.size() ? meanings[result] : "unknown result";
}
TUTTI_ALIAS(ncclGetErrorString);

ncclResult_t ncclGetVersion(int* version) {
  return guarded([&] { required(version, "the place for the version") = NCCL_VERSION_CODE; });
}
TUTTI_ALIAS(ncclGetVersion);

void ncclResetDebugInit() {
  latest_in_thread = {};  // The new log has not seen it.
  is_unread = false;
  guarded(reset_log);
}
TUTTI_ALIAS(ncclResetDebugInit);
extern "C" [[gnu::alias("ncclResetDebugInit"), gnu::visibility("default")]] void ncclResetDebugInitInternal();
