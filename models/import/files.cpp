#include "models/import/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "models/error.hpp"
#include "models/import/nccl_xml.hpp"
#include "models/import/smi_matrix.hpp"

namespace tutti::import {
namespace {

namespace fs = std::filesystem;

constexpr Bytes max_file_bytes = 2 << 20;

std::string read_text(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError("cannot read '{}': {}", path, std::strerror(errno));
  if (fs::is_directory(path)) throw InputError("'{}' is a folder, not a file", path);
  std::string text(max_file_bytes + 1, '\0');
  text.resize(stream.read(text.data(), std::ssize(text)).gcount());
  if (text.size() > max_file_bytes) throw InputError("'{}' is past the limit of {}", path, format_size(max_file_bytes));
  if (text.empty()) throw InputError("'{}' is empty", path);
  if (text.find('\0') != std::string::npos) throw InputError("'{}' is UTF-16 or not text; save it as UTF-8", path);
  return text;
}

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

Node read_node_file(const std::string& path) {
  const std::string text = read_text(path);
  return text.find("<system") != std::string::npos ? read_nccl_xml(text, path) : read_smi_matrix(text, path);
}

void replace_file(const std::string& path, const std::string& text) {
  std::error_code ignored;
  const bool is_device_or_pipe = fs::is_other(path, ignored);
  const std::error_code error = is_device_or_pipe ? write_text(path, text) : write_and_rename(path, text);
  if (error) throw InputError("cannot write '{}': {}", path, error.message());
}

}  // namespace tutti::import
