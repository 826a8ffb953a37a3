#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace tutti::meeting {

/// To the hard one, as NCCL does.
inline void raise_the_limit_on_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

/// While it lasts, a descriptor is closed by exec and in the child of a fork. Peers tell that a process has died by its
/// sockets, which a child, such as a data loader, would keep open.
class OwnDescriptor {
 public:
  explicit OwnDescriptor(int descriptor = none) { reset(descriptor); }
  OwnDescriptor(const OwnDescriptor&) = delete;
  OwnDescriptor& operator=(const OwnDescriptor&) = delete;
  ~OwnDescriptor() { reset(); }

  /// Before the earlier one is closed.
  void reset(int descriptor = none) {
    if (is_listed()) words()[descriptor_ / 64] &= ~bit();
    descriptor_ = descriptor;
    if (is_listed()) words()[descriptor_ / 64] |= bit();
    if (descriptor_ != none) fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
  }

  static void close_inherited() {
    for (int word = 0; word < most / 64; ++word) {
      if (words()[word] == 0) continue;
      for (std::uint64_t bits = words()[word].exchange(0); bits != 0; bits &= bits - 1)
        close(64 * word + std::countr_zero(bits));
    }
  }

 private:
  static constexpr int none = -1;
  static constexpr int most = 1 << 17;
  using Words = std::array<std::atomic<std::uint64_t>, most / 64>;

  static Words& words() {
    static constinit Words all{};
    return all;
  }
  [[nodiscard]] bool is_listed() const { return descriptor_ != none && descriptor_ < most; }
  [[nodiscard]] std::uint64_t bit() const { return std::uint64_t{1} << descriptor_ % 64; }

  int descriptor_ = none;
};

}  // namespace tutti::meeting
