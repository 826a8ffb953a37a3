#include "runtime/log.hpp"

#include <cstdio>

namespace tutti {

bool is_logged(Subsystem /*subsystem*/) {
  return false;
}
void log_line(Subsystem /*subsystem*/, std::string_view /*text*/) {}
void log_error(std::string_view /*text*/) {}
void warn_once(std::string_view text) {
  fmt::print(stderr, "{}\n", text);
}
void reset_log() {}

}  // namespace tutti
