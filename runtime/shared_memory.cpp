#include "runtime/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

#include "runtime/error.hpp"

namespace tutti {
namespace {

[[noreturn]] void fail(int error, std::string_view doing) {
  throw RuntimeError(ncclSystemError, "{}: {}", doing, std::generic_category().message(error));
}

class Mapping final : public Memory {
 public:
  Mapping(int descriptor, Bytes offset, Bytes bytes)
      : bytes_(bytes),
        address_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset))) {
    if (address_ == MAP_FAILED) fail(errno, "mapping shared memory");
  }
  ~Mapping() override { munmap(address_, bytes_); }

  [[nodiscard]] std::byte* address() const override { return static_cast<std::byte*>(address_); }

 private:
  Bytes bytes_;
  void* address_;
};

int open_by_name(const SharedName& name) {
  const std::string path = fmt::format("/proc/{}/fd/{}", name.process, name.descriptor);
  // In another PID namespace the path can name some other file, which must not be written.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != name.inode) {
    throw RuntimeError(ncclSystemError, "cannot reach {}: the rank has left, or is in another PID namespace", path);
  }
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) fail(errno, path);
  return descriptor;
}

SharedName name_in(const InboxHandle& handle) {
  SharedName name;
  std::memcpy(static_cast<void*>(&name), handle.bytes.data(), sizeof name);
  return name;
}

}  // namespace

SharedFile::SharedFile(Bytes bytes) : descriptor_(memfd_create("tutti", MFD_CLOEXEC)) {
  if (descriptor_.get() < 0) fail(errno, "making shared memory");
  if (ftruncate(descriptor_.get(), static_cast<off_t>(bytes)) == 0) return;
  const int error = errno;
  fail(error, fmt::format("making {} of shared memory", format_size(bytes)));
}

SharedFile::SharedFile(const SharedName& name) : descriptor_(open_by_name(name)) {}

SharedFile::SharedFile(const InboxHandle& handle) : SharedFile(name_in(handle)) {}

SharedName SharedFile::name() const {
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0) fail(errno, "examining shared memory");
  return {getpid(), descriptor_.get(), status.st_ino};
}

InboxHandle SharedFile::handle() const {
  const SharedName own = name();
  InboxHandle handle;
  std::memcpy(handle.bytes.data(), &own, sizeof own);
  return handle;
}

std::unique_ptr<Memory> SharedFile::map(Bytes offset, Bytes bytes) const {
  return std::make_unique<Mapping>(descriptor_.get(), offset, bytes);
}

}  // namespace tutti
