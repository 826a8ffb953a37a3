#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>

// What NCCL_DEBUG, NCCL_DEBUG_SUBSYS and NCCL_DEBUG_FILE ask for.
namespace tutti {

enum class Subsystem : std::uint8_t { init, bootstrap, env, coll, tuning, graph, net, p2p, shm, nvls, reg };

/// Cheap enough for every call.
bool is_logged(Subsystem subsystem);
void log_line(Subsystem subsystem, std::string_view text);
/// At NCCL_DEBUG=WARN and above.
void log_error(std::string_view text);
/// Printed by default too.
void warn(std::string_view text);
/// Likewise, once in a process for each text.
void warn_once(std::string_view text);
/// Reads the three variables again.
void reset_log();
/// The GPU that the lines of the calling thread name from now on; at first 0.
void set_log_device(int device);

template <class... Args>
void log(Subsystem subsystem, fmt::format_string<Args...> format, Args&&... args) {
  if (is_logged(subsystem)) log_line(subsystem, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tutti
