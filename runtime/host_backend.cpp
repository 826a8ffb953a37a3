#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <system_error>

#include "kernels/entry_points.hpp"
#include "runtime/backend.hpp"
#include "runtime/error.hpp"

namespace tutti {
namespace {

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] ino_t inode() const {
    struct stat status {};
    checked(fstat(descriptor_, &status), "fstat");
    return status.st_ino;
  }

 private:
  int descriptor_;
};

class Mapping final : public Inbox {
 public:
  Mapping(const File& file, Bytes bytes)
      : bytes_(bytes), address_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0)) {
    if (address_ == MAP_FAILED) checked(-1, "mapping shared memory");
  }
  ~Mapping() override { munmap(address_, bytes_); }

  [[nodiscard]] std::byte* address() const override { return static_cast<std::byte*>(address_); }

 private:
  Bytes bytes_;
  void* address_;
};

struct FileHandle {
  pid_t process;
  int descriptor;
  ino_t inode;
};

/// An anonymous file: it takes no room in /dev/shm, and a killed job leaves nothing behind.
class HostInbox final : public OwnedInbox {
 public:
  explicit HostInbox(Bytes bytes)
      : file_(checked(memfd_create("tutti", MFD_CLOEXEC), "memfd_create")), mapping_(file_, bytes) {
    checked(ftruncate(file_.descriptor(), static_cast<off_t>(bytes)), "sizing shared memory");
  }

  [[nodiscard]] std::byte* address() const override { return mapping_.address(); }
  [[nodiscard]] kernels::Status* status() const override { return status_.get(); }
  [[nodiscard]] int device() const override { return -1; }
  [[nodiscard]] InboxHandle handle() const override {
    const FileHandle file{getpid(), file_.descriptor(), file_.inode()};
    InboxHandle bytes{};
    std::memcpy(bytes.data(), &file, sizeof file);
    return bytes;
  }

 private:
  File file_;
  Mapping mapping_;
  std::unique_ptr<kernels::Status> status_ = std::make_unique<kernels::Status>();
};

class HostBackend final : public Backend {
 public:
  [[nodiscard]] DeviceInfo info() const override { return {BackendKind::host, {}, INT_MAX, UINT64_MAX}; }
  std::shared_ptr<OwnedInbox> make_inbox(Bytes bytes) override { return std::make_shared<HostInbox>(bytes); }
  void allow_access(const OwnedInbox& /*inbox*/) override {}

  std::shared_ptr<Inbox> map_inbox(const InboxHandle& handle, Bytes bytes) override {
    FileHandle remote{};
    std::memcpy(&remote, handle.data(), sizeof remote);
    const std::string path = fmt::format("/proc/{}/fd/{}", remote.process, remote.descriptor);
    // In another PID namespace the path can name some other file, which must not be written.
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || status.st_ino != remote.inode) {
      throw RuntimeError(ncclSystemError, "cannot reach {}: the rank has left, or is in another PID namespace", path);
    }
    return std::make_shared<Mapping>(File(checked(open(path.c_str(), O_RDWR | O_CLOEXEC), path.c_str())), bytes);
  }

  void copy(void* to, const void* from, Bytes bytes) override { std::memcpy(to, from, bytes); }
  [[nodiscard]] bool launch_blocks() const override { return true; }
  void launch(const kernels::Launch& launch, DataType type, Protocol protocol, std::uint32_t /*vectors*/,
              cudaStream_t /*stream*/) override {
    kernels::run_on_host(launch, type, protocol);
  }
  void drain() override {}
};

}  // namespace

std::unique_ptr<Backend> make_host_backend() {
  return std::make_unique<HostBackend>();
}

}  // namespace tutti
