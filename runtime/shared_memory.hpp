#pragma once

#include <sys/types.h>

#include "runtime/backend.hpp"
#include "runtime/descriptor.hpp"

namespace tutti {

/// How a process of the same host, user and PID namespace finds a SharedFile.
struct SharedName {
  pid_t process = 0;
  int descriptor = -1;
  ino_t inode = 0;
};

/// Zeroed memory without a name in any file system: it takes no room in /dev/shm, and a killed job leaves nothing.
class SharedFile {
 public:
  explicit SharedFile(Bytes bytes);
  /// Throws RuntimeError where the file cannot be reached.
  explicit SharedFile(const SharedName& name);
  explicit SharedFile(const InboxHandle& handle);

  [[nodiscard]] SharedName name() const;
  [[nodiscard]] InboxHandle handle() const;
  /// It outlasts the file. `offset` is a multiple of `page_bytes`.
  [[nodiscard]] std::unique_ptr<Memory> map(Bytes offset, Bytes bytes) const;

 private:
  Descriptor descriptor_;
};

/// The largest of any machine that runs GPUs.
inline constexpr Bytes page_bytes = 64 << 10;

}  // namespace tutti
