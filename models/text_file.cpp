#include "models/text_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <boost/algorithm/string/replace.hpp>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "models/error.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() {
  return {errno, std::generic_category()};
}

std::error_code write_and_close(int file, std::string_view text, bool must_reach_disk) {
  std::error_code error;
  while (!error && !text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) error = last_error();
    if (written > 0) text.remove_prefix(written);
  }
  if (!error && must_reach_disk && fsync(file) != 0) error = last_error();
  if (close(file) != 0 && !error) error = last_error();
  return error;
}

std::error_code write_in_place(const fs::path& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  if (file < 0) return last_error();
  return write_and_close(file, text, /*must_reach_disk=*/false);
}

std::error_code write_and_rename(const fs::path& path, std::string_view text) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);  // A symbolic link stays one.
  if (error) return error;
  struct stat old {};
  const bool replaces = stat(target.c_str(), &old) == 0;
  const mode_t mode = replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE;

  // Threads share a pid, and so do containers that write to one folder.
  std::random_device entropy("/dev/urandom");
  const fs::path draft = target.parent_path() / fmt::format(".tutti-{:08x}{:08x}.tmp", entropy(), entropy());
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) return last_error();
  if (replaces) fchmod(file, mode);  // Whatever the umask took away.
  error = write_and_close(file, text, /*must_reach_disk=*/replaces);
  if (!error) fs::rename(draft, target, error);
  if (error) unlink(draft.c_str());
  return error;
}

}  // namespace

std::string read_file(const std::string& path, Bytes limit) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError("cannot read '{}': {}", path, std::strerror(errno));
  if (fs::is_directory(path)) throw InputError("'{}' is a folder, not a file", path);
  std::string text;
  for (std::array<char, 1 << 16> block{}; stream;) {  // A pipe does not tell its size.
    text.append(block.data(), stream.read(block.data(), block.size()).gcount());
    if (text.size() > limit) throw InputError("'{}' is past the limit of {}", path, format_size(limit));
  }
  if (stream.bad()) throw InputError("cannot read '{}': {}", path, std::strerror(errno));
  return text;
}

std::string plain_text(std::string text, const std::string& path) {
  if (text.find('\0') != std::string::npos) throw InputError("'{}' is UTF-16 or not text; save it as UTF-8", path);
  // Files that were joined have a byte-order mark in the middle, and web pages indent with no-break spaces.
  constexpr auto plain_forms = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\ufeff", ""}, {"\u00a0", " "}});
  for (const auto& [odd, plain] : plain_forms) {
    if (text.find(odd) != std::string::npos) boost::replace_all(text, odd, plain);
  }
  return text;
}

std::string read_text_file(const std::string& path, Bytes limit) {
  std::string text = plain_text(read_file(path, limit), path);
  if (text.empty()) throw InputError("'{}' is empty", path);
  return text;
}

void replace_file(const std::string& path, const std::string& text) {
  std::error_code ignored;
  if (fs::equivalent(path, "/dev/stdout", ignored)) return fmt::print("{}", text);  // It may hold other output.
  // Renaming would put a plain file in the place of a device, a pipe, or a link to a file that is yet to be made.
  const bool must_stay = fs::is_other(path, ignored) || (fs::is_symlink(path, ignored) && !fs::exists(path, ignored));
  const std::error_code error = must_stay ? write_in_place(path, text) : write_and_rename(path, text);
  if (error) throw InputError("cannot write '{}': {}", path, error.message());
}

}  // namespace tutti
