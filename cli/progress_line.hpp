#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "algorithms/progress.hpp"
#include "models/printable.hpp"

namespace tutti::cli {

/// A line that rewrites itself on a terminal, and a new one every few seconds elsewhere.
inline Progress progress_line(const std::string& subject) {
  using Clock = std::chrono::steady_clock;
  return [name = printable(subject), on_terminal = isatty(STDERR_FILENO) != 0, last = Clock::now()](
             std::string_view things, std::size_t done, std::size_t total) mutable {
    if (on_terminal) fmt::print(stderr, "\r\033[K");
    if (done == total || (!on_terminal && Clock::now() - last < std::chrono::seconds(3))) return;
    last = Clock::now();
    fmt::print(stderr, "{}: {} of {} {}{}", name, done, total, things, on_terminal ? "" : "\n");
  };
}

}  // namespace tutti::cli
