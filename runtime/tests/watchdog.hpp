#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

/// Ends the process when a stage of a test hangs, and names the stage. A GPU would otherwise spin until ctest gives up.
class Watchdog {
 public:
  explicit Watchdog(std::string stage) : stage_(std::move(stage)) {}

  void begin(std::string stage) {
    const std::lock_guard lock(mutex_);
    stage_ = std::move(stage);
    deadline_ = Clock::now() + patience;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds patience{20};

  void watch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (Clock::now() < deadline_) {
      std::condition_variable_any().wait_until(lock, stop, Clock::time_point(deadline_), [] { return false; });
      if (stop.stop_requested()) return;
    }
    std::printf("This hangs: %s\n", stage_.c_str());
    std::fflush(nullptr);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));  // Other ranks get to say where they are.
    std::_Exit(1);
  }

  std::mutex mutex_;
  std::string stage_;
  Clock::time_point deadline_ = Clock::now() + patience;
  std::jthread thread_{[this](const std::stop_token& stop) { watch(stop); }};
};
