#include "models/text_file.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "models/error.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;

std::error_code write_text(const fs::path& path, const std::string& text) {
  std::ofstream stream(path, std::ios::binary);
  stream << text;
  stream.close();
  return {stream ? 0 : errno, std::generic_category()};
}

std::error_code write_and_rename(const fs::path& path, const std::string& text) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);  // A symbolic link stays one.
  if (error) return error;
  const fs::path draft = target.parent_path() / fmt::format(".tutti-{}.tmp", getpid());
  error = write_text(draft, text);
  if (!error && fs::exists(target)) fs::permissions(draft, fs::status(target).permissions(), error);
  if (!error) fs::rename(draft, target, error);
  std::error_code ignored;
  fs::remove(draft, ignored);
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

std::string read_text_file(const std::string& path, Bytes limit) {
  std::string text = read_file(path, limit);
  if (text.empty()) throw InputError("'{}' is empty", path);
  if (text.find('\0') != std::string::npos) throw InputError("'{}' is UTF-16 or not text; save it as UTF-8", path);
  return text;
}

void replace_file(const std::string& path, const std::string& text) {
  std::error_code ignored;
  const bool is_device_or_pipe = fs::is_other(path, ignored);
  const std::error_code error = is_device_or_pipe ? write_text(path, text) : write_and_rename(path, text);
  if (error) throw InputError("cannot write '{}': {}", path, error.message());
}

}  // namespace tutti
