#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

namespace tutti {

/// The calls that a thread has made since ncclGroupStart.
class Group {
 public:
  static Group& of_this_thread();

  [[nodiscard]] bool is_open() const { return depth_ > 0; }
  void open() { ++depth_; }
  /// Calls with the same `rank` keep their order. One that `blocks` waits for other ranks, which may be in this group.
  void defer(const void* rank, bool blocks, std::function<void()> call);
  /// Keeps something alive until the group has run or been cancelled.
  void hold(std::shared_ptr<void> held) { held_.push_back(std::move(held)); }
  /// A refused call fails the whole group, since its peers could not match what is left.
  void fail(std::exception_ptr error);
  /// The outermost close runs the calls, and throws the first error.
  void close();

 private:
  struct Deferred {
    const void* rank;
    bool blocks;
    std::function<void()> call;
  };

  int depth_ = 0;
  std::vector<Deferred> calls_;
  std::vector<std::shared_ptr<void>> held_;
  std::exception_ptr error_;
};

}  // namespace tutti
